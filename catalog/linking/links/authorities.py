"""Everything that the catalogue knows about some headings' authorities, fetched in a few queries."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from msgspec import Struct

from catalog.headings import AUTHORISED, HEADING_TYPES, heading_key, vocabulary
from catalog.keys import AUTHORITY, LCCN
from catalog.linking.headings import END_PUNCTUATION, BibHeading, kind_of
from catalog.linking.headings.correcting import Target, controlled
from catalog.linking.headings.identifiers import cancelled, identifier_of, keys_for
from catalog.linking.states import Link
from catalog.marc import stored
from catalog.marc.record import Record, data_content
from catalog.normalisers import naco
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import lookups
from catalog.store.relations import HEADINGS, SEARCH_ENTRIES
from common.bulk import fetch

Key = TypeVar("Key")
FORMER = "0"  # In place of the first digit of a tag, for a heading that an authority once had.
_has_only_death_date = re.compile(r"\x1fd\s*-").search


class Variant(Struct, frozen=True, gc=False):
    """The heading, see-from reference or former heading of the authority with this id."""

    id: int
    tag: str
    content: str


class Authority(Variant, frozen=True, gc=False):
    """The tag and content are those of its 1XX, and are empty if it is deleted."""

    thesaurus: str
    doubtful: bool
    deleted: bool = False

    @property
    def kind(self) -> str:
        return kind_of(self.tag, self.content)


class Succession(NamedTuple):
    """What a deleted authority says, or others say, has taken its place."""

    ids: list[int]
    is_split: bool
    # The keys that a successor would have, whether or not it is here yet.
    keys: list[str]


def reads_as(ours: str, content: str) -> bool:
    """Whether an authority's field is a bib's subfields by the NACO rules, which alone would take 1950- for -1950."""
    if ours == normalize("NFC", content[2:].rstrip(END_PUNCTUATION)):
        return True
    if bool(_has_only_death_date(ours)) != bool(_has_only_death_date(content)):
        return False
    return naco(ours) == naco(data_content("", controlled(content)))


class Index:
    def __init__(self, headings: Collection[BibHeading], also: Iterable[int | None] = ()) -> None:
        self.authorities: dict[int, Authority] = {}
        self.variants: dict[str, list[Variant]] = {}
        self.successions: dict[int, Succession] = {}
        self.identifier_keys = {value: keys_for(value) for heading in headings for value in heading.identifiers}
        keys = [key for its_keys in self.identifier_keys.values() for key in its_keys]
        self.by_key = lookups.find_keys(keys + cancelled(keys)) if keys else {}
        if headings:
            self._load_variants([key for heading in headings for key in heading.keys])
        self._load_authorities(also)
        if deleted := [each.id for each in self.authorities.values() if each.deleted]:
            self._load_successions(deleted)

    def holding(self, keys: list[str]) -> list[Authority]:
        """The authorities that have any of these match keys."""
        return [self.authorities[each] for each in dict.fromkeys(n for key in keys for n in self.by_key.get(key, ()))]

    def identified_by(self, heading: BibHeading) -> list[Authority]:
        """Those that its $0 names: live ones, or else those that absorbed the number, or else deleted ones."""
        keys = [key for value in heading.identifiers for key in self.identifier_keys[value]]
        named = self.holding(keys)
        return _live(named) or _live(self.holding(cancelled(keys))) or named

    def matching(self, heading: BibHeading, depth: int) -> list[Variant]:
        ours, found = heading.content(depth), []
        for each in self.variants.get(heading.keys[depth], ()):
            is_alike = kind_of(each.tag, each.content) == heading.kind and reads_as(ours, each.content)
            if is_alike and each.id in self.authorities:
                found.append(each)
        return found

    def depth_of(self, heading: BibHeading, authority_id: int) -> int | None:
        """The greatest depth at which the authority has, or had, the text as a heading or reference."""
        for depth in reversed(range(len(heading.keys))):
            if any(variant.id == authority_id for variant in self.matching(heading, depth)):
                return depth
        return None

    def targets(
        self, wanted: Mapping[Key, tuple[BibHeading, Link]], identified: Collection[Key] = ()
    ) -> dict[Key, Target]:
        """What to correct headings to, by their links' authorities. The `identified` ones also gain a $0."""
        authorities = {key: self.authorities[link.authority_id or 0] for key, (_, link) in wanted.items()}
        stale = {key: self._stale(heading, authorities[key]) for key, (heading, _) in wanted.items()}
        identifiers = identifiers_of({authorities[key].id for key in wanted if stale[key] or key in identified})
        return {
            key: Target(
                each.tag,
                each.content,
                wanted[key][1].depth,
                identifiers.get(each.id, ""),
                stale[key],
                key in identified,
            )
            for key, each in authorities.items()
        }

    def _stale(self, heading: BibHeading, ours: Authority) -> tuple[str, ...]:
        """The $0 values that name a cancelled number, a deleted record or a rival. Other vocabularies' stay."""

        def is_stale(keys: list[str]) -> bool:
            named = self.holding(keys)
            if not named:
                return ours in self.holding(cancelled(keys))
            return ours not in named and all(
                each.deleted or (each.thesaurus, each.kind) == (ours.thesaurus, ours.kind) for each in named
            )

        return tuple(value for value in heading.identifiers if is_stale(self.identifier_keys[value]))

    def _load_variants(self, keys: Iterable[str]) -> None:
        found = defaultdict[str, list[Variant]](list)
        for key, record_id, tag, content, thesaurus, doubtful in fetch(
            f"""
            WITH wanted AS (SELECT {TEXTS} AS keys)
            SELECT key, record_id, tag, content, vocabulary, doubtful FROM {HEADINGS} AS filed
            WHERE key = ANY((TABLE wanted)::text[]) AND tag < '5'
            UNION ALL
            SELECT old_key, authority_id, '{FORMER}' || substr(old_tag, 2), old_content, NULL, NULL
            FROM linking_headingchange
            WHERE old_key = ANY((TABLE wanted)::text[]) AND NOT undone AND EXISTS (SELECT FROM linking_headingchange)
            """,
            [texts(sorted(dict.fromkeys(keys)))],
            indexed=True,
        ):
            if tag[0] == AUTHORISED:
                self.authorities[record_id] = authority = Authority(record_id, tag, content, thesaurus, doubtful)
                found[key].append(authority)
            else:
                found[key].append(Variant(record_id, tag, content))
        self.variants |= found

    def _load_authorities(self, also: Iterable[int | None]) -> None:
        ids = {variant.id for variants in self.variants.values() for variant in variants}
        ids.update(filter(None, also), *self.by_key.values())
        if missing := ids - self.authorities.keys():
            statement = f"""
                SELECT e.record_id, coalesce(tag, ''), coalesce(content, ''), thesaurus, source_file, doubtful, deleted
                FROM {SEARCH_ENTRIES} AS e LEFT JOIN LATERAL (
                    SELECT tag, content FROM {HEADINGS} AS filed WHERE record_id = e.record_id AND tag < '2' LIMIT 1
                ) AS h ON true
                WHERE e.record_id = ANY({NUMBERS}) AND e.record_type = '{AUTHORITY}'
            """
            for key, tag, content, thesaurus, source_file, *flags in fetch(statement, [numbers(missing)], indexed=True):
                self.authorities[key] = Authority(key, tag, content, vocabulary(thesaurus, source_file), *flags)

    def _load_successions(self, deleted: list[int]) -> None:
        records = {record_id: stored.decode(data) for record_id, data in lookups.contents(deleted).items()}
        named = {record_id: successor_keys(record) for record_id, record in records.items()}
        self.by_key |= lookups.find_keys(key for match_keys, _ in named.values() for key in match_keys)
        self._load_variants({key for _, filing_keys in named.values() for key in filing_keys})
        self._load_authorities(())
        for record_id, (match_keys, filing_keys) in named.items():
            record, thesaurus = records[record_id], self.authorities[record_id].thesaurus
            by_heading = [
                variant.id
                for key in filing_keys
                for variant in self.variants.get(key, ())
                if variant.tag[0] == AUTHORISED and self.authorities[variant.id].thesaurus == thesaurus
            ]
            headings, numbered = record.values("682", "a"), record.values("682", "0")
            is_split = record.leader[5] == "s" or max(len(headings), len(numbered)) > 1
            ids = [each.id for each in _live(self.holding(match_keys))]
            ids = sorted({*ids, *by_heading} if is_split else set(ids or by_heading))
            self.successions[record_id] = Succession(ids, is_split or len(ids) > 1, match_keys + filing_keys)


def successor_keys(deleted: Record) -> tuple[list[str], list[str]]:
    """Match keys for 010 $z and 682 $0, and filing keys for 682 $a, which does not say what type it is."""
    match_keys = cancelled([LCCN.key(AUTHORITY, value) for value in LCCN.values(deleted)])
    match_keys += [key for value in deleted.values("682", "0") for key in keys_for(value.strip(END_PUNCTUATION))]
    words = [heading_key("150", f"  \x1fa{value}")[1:] for value in deleted.values("682", "a")]
    return match_keys, [letter + each for each in words for letter in HEADING_TYPES]


def _live(authorities: list[Authority]) -> list[Authority]:
    return [each for each in authorities if not each.deleted]


def identifiers_of(authority_ids: Collection[int]) -> dict[int, str]:
    contents = lookups.contents(authority_ids) if authority_ids else {}
    return {record_id: identifier_of(stored.decode(data)) for record_id, data in contents.items()}
