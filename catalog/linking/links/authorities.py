"""Everything that the catalogue knows about some headings' authorities, fetched in a few queries."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace

from catalog.headings import AUTHORISED, HEADING_TYPES, SEE_FROM, heading_key, is_doubtful, thesaurus, vocabulary
from catalog.keys import AUTHORITY, LCCN
from catalog.linking.headings import END_PUNCTUATION, JURISDICTION, PLACE, BibHeading, kind_of, subdivided, taken_apart
from catalog.linking.headings.correcting import Target, controlled
from catalog.linking.headings.identifiers import cancelled, file_of, files_of, identifier_of, keys_for
from catalog.linking.headings.parts import possible_parts
from catalog.linking.headings.traits import MAIN_TAGS, NO_SERIES, OBSOLETE
from catalog.linking.links.facts import authority_facts
from catalog.linking.states import Link
from catalog.marc import stored
from catalog.marc.record import Field, Record, data_content
from catalog.normalisers import naco
from catalog.source_files import source_and_number
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import lookups
from catalog.store.relations import HEADINGS, SEARCH_ENTRIES
from common.bulk import fetch

Key = TypeVar("Key")
FORMER = "0"  # In place of the first digit of a tag, for a heading that an authority once had.
# A title and a place are the types that have other forms.
_LETTERS_OF_FORMS = "uz"
_TRAITS = "coalesce((SELECT letters FROM linking_traits WHERE authority_id = record_id), '')"
_has_only_death_date = re.compile(r"\x1fd\s*-").search


class Variant(Struct, frozen=True, gc=False):
    """The heading, see-from reference or former heading of the authority with this id."""

    id: int
    tag: str
    content: str


class Authority(Variant, frozen=True, gc=False):
    """The tag and content are those of its 1XX, and are empty if it is deleted. An obsolete one counts as deleted."""

    thesaurus: str
    doubtful: bool
    deleted: bool = False
    traits: str = ""
    # See `traits.other_forms`.
    forms: tuple[Field, ...] = ()

    @property
    def kind(self) -> str:
        return kind_of(self.tag, self.content)

    def is_of(self, kind: str) -> bool:
        return kind == self.kind or any(kind == kind_of(*form) for form in self.forms)

    def form_for(self, heading: BibHeading, depth: int) -> Field:
        """The form of its heading that the bibs have, or else the one that they should have."""
        forms = [form for form in self.forms if form[0] == heading.tag]
        if same := [form for form in forms if reads_as(heading.content(depth), form[1])]:
            return same[0]
        if forms and heading.tag == PLACE:
            return next((form for form in forms if len(subdivided(form[1])) == depth + 1), forms[0])
        return self.tag, self.content


def described(authority_id: int, record: Record) -> Authority:
    """A live authority as an `Index` would have it."""
    facts, fixed = authority_facts(record), record.first("008") or ""
    its_vocabulary = vocabulary(thesaurus(record, fixed), source_and_number(record)[0])
    return Authority(
        authority_id, *facts.heading, its_vocabulary, is_doubtful(fixed), False, facts.traits, tuple(facts.forms)
    )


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
        # These two are only for the headings whose $0 does not settle them.
        self.files: dict[int, set[str]] = {}
        self.parts: dict[tuple[str, ...], list[BibHeading]] = {}
        self.identifier_keys = {value: keys_for(value) for heading in headings for value in heading.identifiers}
        keys = [key for its_keys in self.identifier_keys.values() for key in its_keys]
        self.by_key = lookups.find_keys(keys + cancelled(keys)) if keys else {}
        if headings:
            self._load_variants([key for heading in headings for key in heading.keys])
        self._load_authorities(also)
        if deleted := [each.id for each in self.authorities.values() if each.deleted]:
            self._load_successions(deleted)
        self._load_for_misfits([heading for heading in headings if heading.identifiers])
        self._load_forms()

    def holding(self, keys: list[str]) -> list[Authority]:
        """The authorities that have any of these match keys."""
        return [self.authorities[each] for each in dict.fromkeys(n for key in keys for n in self.by_key.get(key, ()))]

    def identified_by(self, heading: BibHeading) -> list[Authority]:
        """The authorities that a heading's $0 names: live ones, else those with it in 010 $z, else deleted ones."""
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

    def is_in_a_part(self, heading: BibHeading, authority_id: int) -> bool:
        """Whether the authority is for a shorter heading inside this one, such as the work in a translation."""
        parts = self.parts.get((heading.tag, *heading.parts), ())
        return any(self.depth_of(part, authority_id) is not None for part in parts)

    def targets(
        self, wanted: Mapping[Key, tuple[BibHeading, Link]], identified: Collection[Key] = (), *, decided: bool = True
    ) -> dict[Key, Target]:
        """What to correct headings to, by their links' authorities. The `identified` ones also gain a $0.

        Only a librarian, who has then `decided`, gives a series an authority that is not meant for one.
        """
        authorities = {key: self.authorities[link.authority_id or 0] for key, (_, link) in wanted.items()}
        stale = {key: self._stale(heading, authorities[key]) for key, (heading, _) in wanted.items()}
        identifiers = identifiers_of({authorities[key].id for key in wanted if stale[key] or key in identified})
        return {
            key: Target(
                *(each.form_for(heading, link.depth) if heading.tag == PLACE else (each.tag, each.content)),
                link.depth,
                identifiers.get(each.id, ""),
                stale[key],
                key in identified,
                decided or NO_SERIES not in each.traits,
            )
            for key, (heading, link) in wanted.items()
            for each in [authorities[key]]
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
        wanted = sorted(dict.fromkeys(keys))
        for key, record_id, tag, content, its_vocabulary, doubtful, traits in fetch(
            f"""
            WITH wanted AS (SELECT {TEXTS} AS keys)
            SELECT key, record_id, tag, content, vocabulary, doubtful, {_TRAITS} FROM {HEADINGS} AS filed
            WHERE key = ANY((TABLE wanted)::text[]) AND tag < '5'
            UNION ALL
            SELECT old_key, authority_id, '{FORMER}' || substr(old_tag, 2), old_content, NULL, NULL, ''
            FROM linking_headingchange
            WHERE old_key = ANY((TABLE wanted)::text[]) AND NOT undone AND EXISTS (SELECT FROM linking_headingchange)
            UNION ALL
            SELECT key, authority_id, CASE WHEN change_id IS NULL THEN tag ELSE '{FORMER}' || substr(tag, 2) END,
                   content, NULL, NULL, ''
            FROM linking_form WHERE key = ANY((SELECT {TEXTS})::text[])
              AND (SELECT undone FROM linking_headingchange AS change WHERE change.id = change_id) IS NOT true
            """,
            [texts(wanted), texts(key for key in wanted if key[0] in _LETTERS_OF_FORMS)],
            indexed=True,
        ):
            if traits == OBSOLETE:
                found[key] += [Variant(record_id, FORMER + tag[1:], content)] * (tag[0] == AUTHORISED)
            elif tag[0] == AUTHORISED and its_vocabulary is not None:
                authority = Authority(record_id, tag, content, its_vocabulary, doubtful, False, traits)
                self.authorities[record_id] = authority
                found[key].append(authority)
            else:
                found[key].append(Variant(record_id, tag, content))
        self.variants |= found

    def _load_authorities(self, also: Iterable[int | None]) -> None:
        ids = {variant.id for variants in self.variants.values() for variant in variants}
        ids.update(filter(None, also), *self.by_key.values())
        if missing := ids - self.authorities.keys():
            statement = f"""
                SELECT e.record_id, coalesce(tag, ''), coalesce(content, ''), thesaurus, source_file, doubtful, deleted,
                       {_TRAITS}
                FROM {SEARCH_ENTRIES} AS e LEFT JOIN LATERAL (
                    SELECT tag, content FROM {HEADINGS} AS filed WHERE record_id = e.record_id AND tag < '2' LIMIT 1
                ) AS h ON true
                WHERE e.record_id = ANY({NUMBERS}) AND e.record_type = '{AUTHORITY}'
            """
            for key, tag, content, code, source_file, *rest in fetch(statement, [numbers(missing)], indexed=True):
                found = Authority(key, tag, content, vocabulary(code, source_file), *rest)
                is_obsolete = found.traits == OBSOLETE
                self.authorities[key] = replace(found, tag="", content="", deleted=True) if is_obsolete else found

    def _load_forms(self) -> None:
        if ids := [each.id for each in self.authorities.values() if each.tag in ("130", JURISDICTION)]:
            statement = f"""
                SELECT authority_id, tag, content FROM linking_form
                WHERE authority_id = ANY({NUMBERS}) AND change_id IS NULL ORDER BY id + 0
            """
            for key, tag, content in fetch(statement, [numbers(ids)], indexed=True):
                self.authorities[key] = replace(each := self.authorities[key], forms=(*each.forms, (tag, content)))

    def _load_for_misfits(self, headings: list[BibHeading]) -> None:
        """A $0 that does not name the heading's authority may name a part's, or a namesake that is not here."""
        by_text = set[int]()
        for heading in headings:
            named = {each.id for each in self.identified_by(heading)}
            having = {variant.id for key in heading.keys for variant in self.variants.get(key, ())}
            if having and not named and any(map(file_of, heading.identifiers)):
                by_text |= having
            elif named and named.isdisjoint(having):
                text = heading.tag + heading.vocabulary + "".join(heading.parts)
                self.parts[heading.tag, *heading.parts] = taken_apart(possible_parts(text))
        if by_text:
            self.files = {key: files_of(stored.decode(data)) for key, data in lookups.contents(by_text).items()}
        if keys := {key for parts in self.parts.values() for part in parts for key in part.keys} - self.variants.keys():
            self._load_variants(keys)

    def _load_successions(self, deleted: list[int]) -> None:
        records = {record_id: stored.decode(data) for record_id, data in lookups.contents(deleted).items()}
        named = {record_id: successor_keys(record) for record_id, record in records.items()}
        self.by_key |= lookups.find_keys(key for match_keys, _ in named.values() for key in match_keys)
        old = {record_id: _replaced_heading(record) for record_id, record in records.items()}
        old_keys = {record_id: [heading_key(*field)] if field else [] for record_id, field in old.items()}
        self._load_variants({key for record_id in named for key in named[record_id][1] + old_keys[record_id]})
        self._load_authorities(())
        for record_id, (match_keys, filing_keys) in named.items():
            record, its_own = records[record_id], self.authorities[record_id].thesaurus
            by_heading = [
                variant.id
                for key in filing_keys
                for variant in self.variants.get(key, ())
                if variant.tag[0] == AUTHORISED and self.authorities[variant.id].thesaurus == its_own
            ]
            headings, numbered = record.values("682", "a"), record.values("682", "0")
            is_split = record.leader[5] == "s" or max(len(headings), len(numbered)) > 1
            ids = [each.id for each in _live(self.holding(match_keys))]
            ids = sorted({*ids, *by_heading} if is_split else set(ids or by_heading))
            if (field := old[record_id]) and not ids:
                ids = self._referring_from(field, its_own)
            keys = match_keys + filing_keys + old_keys[record_id]
            self.successions[record_id] = Succession(ids, is_split or len(ids) > 1, keys)

    def _referring_from(self, old: Field, its_thesaurus: str) -> list[int]:
        ours = data_content("", controlled(old[1]))
        return sorted(
            each.id
            for each in self.variants.get(heading_key(*old), ())
            if each.tag == SEE_FROM + old[0][1:]
            and self.authorities[each.id].thesaurus == its_thesaurus
            and reads_as(ours, each.content)
        )


def _replaced_heading(deleted: Record) -> Field | None:
    """By leader/05, the successor has this heading as a see-from reference."""
    return (
        next((field for field in deleted.fields if field[0] in MAIN_TAGS), None) if deleted.leader[5] == "x" else None
    )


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
