r"""Putting an authority's heading into a bib's field, around what is the bib's own.

>>> corrected(("700", "1 \x1faLee, Stan,\x1feauthor."), Target("100", "1 \x1faLee, Stan,\x1fd1922-2018", 0))
('700', '1 \x1faLee, Stan,\x1fd1922-2018,\x1feauthor.')
"""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from catalog.folding import without_accents
from catalog.linking.headings import (
    END_PUNCTUATION,
    HEADING_CODES,
    JURISDICTION,
    SUBDIVISION_TAGS,
    SUBDIVISIONS,
    UNIFORM_TITLE,
    kind_of,
    subdivided,
)
from catalog.marc.record import Field, Subfield, data_content, subfields, values

_NAME_ENDINGS = ("00", "10", "11")
CLOSING_MARKS = tuple('.?!)]-"\N{RIGHT DOUBLE QUOTATION MARK}\N{IDEOGRAPHIC FULL STOP}\N{FULLWIDTH RIGHT PARENTHESIS}')
_ends_abbreviated = re.compile(r"\b(?:[^\W\d]|[js]r|mrs?|dr|co|corp|inc|ltd|bros|dept|cent|etc)\.$", re.I).search


class Target(NamedTuple):
    """An authority's 1XX, as it applies to one bib heading. With no tag, the field only gains the $0."""

    tag: str
    content: str
    # How many of the bib's subdivisions belong to the authority.
    depth: int
    # The authority's $0, which takes the place of any stale one.
    identifier: str = ""
    stale: tuple[str, ...] = ()
    # Whether the field gains that $0 even if it has no stale one.
    adds_identifier: bool = False
    # Whether a series may follow it, which 008/16 can forbid.
    for_series: bool = True

    @classmethod
    def identifier_only(cls, identifier: str) -> "Target":
        return cls("", "", 0, identifier, adds_identifier=True)


class CannotCorrect(Exception):
    """The field cannot hold the new heading. The message is for a librarian."""


def controlled(content: str) -> list[Subfield]:
    """The subfields of an authority's field that make up its heading."""
    return [(code, value.strip()) for code, value in subfields(content) if code not in "hiw0123456789" and value]


def same_text(first: list[Subfield], second: list[Subfield]) -> bool:
    """Equal but for Unicode form and the punctuation between subfields."""
    return len(first) == len(second) and all(
        code == other_code and _trimmed(value) == _trimmed(other)
        for (code, value), (other_code, other) in zip(first, second, strict=True)
    )


def has_same_heading(first: Field, second: Field) -> bool:
    return same_text(controlled(first[1]), controlled(second[1]))


@lru_cache(maxsize=4096)
def corrected(
    field: Field, target: Target, punctuate: bool = True, name_only: bool = False, length: int | None = None
) -> Field:
    """Without `punctuate`, no new mark follows the heading: the bib's leader/18 says that it omits them.

    With `name_only`, the target is for the name in a name and title field, whose title stays.
    With a `length`, it is for a `parts.Part` of that length.
    """
    tag, content = field
    # A $0 at the end of a longer heading would stand for all of it.
    is_part = name_only or bool(length)
    pairs = _with_identifier(subfields(content), target._replace(adds_identifier=False) if is_part else target)
    if not target.tag:
        return tag, data_content(content[:2], pairs)
    if length is not None and target.tag == JURISDICTION and tag[1:] == "10":
        target = target._replace(tag="110", content="1 " + target.content[2:])
    new_tag, new = _fitted(tag, target)
    end, rest = len(pairs), []
    if name_only:
        if kind_of(target.tag, target.content) not in _NAME_ENDINGS or len(subdivided(target.content)) > 1:
            raise CannotCorrect("The heading is no longer a name that a title can follow.")
        end = [code for code, _ in pairs].index("t")
    elif length and (rest := _controlled_positions(tag, pairs, 0)[length:]):
        end = rest[0]
        _check_start(tag, pairs[:end], pairs[end][0], new_tag, new)
    elif kind_of(tag, content).endswith("t") and kind_of(target.tag, target.content) in _NAME_ENDINGS:
        raise CannotCorrect("The authority is for a name alone, so the field would lose its title.")
    positions = _controlled_positions(tag, pairs[:end], target.depth)
    old = [pairs[position] for position in positions]
    is_same = new_tag == tag and same_text(old, new)
    indicators = content[:2] if is_same and tag == UNIFORM_TITLE else _indicators(field, new_tag, target)
    if is_same:
        return tag, data_content(indicators, pairs)

    relator = "j" if new_tag[1:] == "11" else "e"
    old_relator = "j" if tag[1:] == "11" else "e"
    own = [(relator if code == old_relator else code, value) for code, value in pairs]
    before, after = own[: positions[0]], own[positions[-1] + 1 :]
    displaced = _put_back(new, own, positions, relator if punctuate else "")
    # The bib's own subdivision may have become part of the heading.
    absorbed = {(code, _trimmed(value)) for code, value in new if code in SUBDIVISIONS and tag[0] == "6"}
    after = [(code, value) for code, value in displaced + after if (code, _trimmed(value)) not in absorbed]
    following = next((code for code, _ in after if code.isalpha()), "")
    (code, value), old_ending = new[-1], old[-1][1].rstrip()
    if rest and following == pairs[end][0]:
        new[-1] = code, _joined(value, old_ending, pairs[end][1], punctuate)
    elif punctuate or (following and old_ending.endswith((",", ";"))):
        new[-1] = code, _ended(value, old_ending, (new_tag, indicators), following, relator)
    return new_tag, data_content(indicators, before + new + after)


def _check_start(tag: str, old: list[Subfield], following: str, new_tag: str, new: list[Subfield]) -> None:
    """Refuses a heading that the rest of the field could not follow."""
    had, has = ({code for code, _ in each} for each in (old, new))
    is_other_type = new_tag != tag or ("t" in had) != ("t" in has) or not has.isdisjoint(SUBDIVISIONS)
    # Units and parts can be nested. A language, or a meeting's number, date and place, cannot be given twice.
    gained = has - had - set("bep")
    if is_other_type or following in gained or (following in "ndc" and not gained.isdisjoint("ndc")):
        raise CannotCorrect("The rest of the field cannot follow the new heading.")


@lru_cache(maxsize=4096)
def with_subdivision(field: Field, target: Target, number: int, punctuate: bool) -> Field:
    """The target takes the place of the subdivision with this number, and of those that its depth covers."""
    tag, content = field
    if target.tag not in SUBDIVISION_TAGS.values() or not (new := controlled(target.content)):
        raise CannotCorrect("A heading of this type cannot stand in place of a subdivision.")
    pairs = subfields(content)
    every = [position for position, (code, value) in enumerate(pairs) if code in SUBDIVISIONS and value]
    positions = every[number - 1 : number + target.depth]
    if same_text([pairs[position] for position in positions], new):
        return field
    if punctuate and positions[-1] == every[-1]:
        new[-1] = new[-1][0], _closed(new[-1][1], pairs[positions[-1]], pairs[positions[-1] + 1 :], field)
    after = [pairs[position] for position in range(positions[0], len(pairs)) if position not in positions]
    return tag, data_content(content[:2], pairs[: positions[0]] + new + after)


def _closed(value: str, old: Subfield, after: list[Subfield], field: Field) -> str:
    following = next((code for code, _ in after if code.isalpha()), "")
    relator = "j" if field[0][1:] == "11" else "e"
    return _ended(value, old[1].rstrip(), (field[0], field[1][:2]), following, relator)


def in_other_script(content: str, old: Field, new: Field) -> tuple[str, bool]:
    """An 880's content after its field is corrected, and whether that carried the whole change over.

    It stays paired, and shares new dates if it shared the old ones. An authority's 1XX has no more to give it.
    """
    if new[0] != old[0]:
        # A subject's second indicator is its thesaurus, which is often another in an 880.
        indicators = new[1][0] + (content if old[0][0] == "6" else new[1])[1]
        content = indicators + content[2:].replace(f"\x1f6{old[0]}", f"\x1f6{new[0]}", 1)
    before, after = ([pair for pair in controlled(each[1]) if pair[0] != "d"] for each in (old, new))
    theirs, was, now = (values(each, "d") for each in (content, old[1], new[1]))
    if len(theirs) == len(was) == len(now) == 1 and _trimmed(theirs[0]) == _trimmed(was[0]):
        dates = now[0] if theirs == was else theirs[0].replace(was[0].strip(END_PUNCTUATION), _trimmed(now[0]))
        content = content.replace(f"\x1fd{theirs[0]}", f"\x1fd{dates}", 1)
        return content, same_text(before, after)
    return content, False


def _put_back(new: list[Subfield], own: list[Subfield], positions: list[int], relator: str) -> list[Subfield]:
    """Return the bib's subfields that stood before or inside a title to their places. The rest are returned."""
    old_title = next((n for n in positions if own[n][0] == "t"), 0)
    displaced = []
    for position in (n for n in range(positions[0], positions[-1]) if n not in positions):
        ahead = "t" if position < old_title else own[next(n for n in positions if n > position)][0]
        codes = "".join(code for code, _ in new)
        at = codes.find(ahead, max(codes.find("t"), 1)) if ahead in "fklmnoprst" else -1
        if at < 0:
            displaced.append(own[position])
            continue
        code, value = new[at - 1]
        if relator and code != relator and own[position][0] in (relator, "v"):
            value = value if _ends_abbreviated(without_accents(value)) else value.removesuffix(".")
            new[at - 1] = code, _with_comma(value) if own[position][0] == relator else f"{value.rstrip(' ;,')} ;"
        new.insert(at, own[position])
    return displaced


def _fitted(tag: str, target: Target) -> tuple[str, list[Subfield]]:
    """The tag that the field must have, and the part of the heading that goes into it."""
    # Some suppliers leave a relator term in an authority's heading.
    new = [pair for pair in controlled(target.content) if pair[0] != ("j" if target.tag == "111" else "e")]
    has_title = kind_of(target.tag, target.content).endswith("t")
    if tag[0] != "6" and len(subdivided(target.content)) > 1:
        raise CannotCorrect(f"The heading now has subdivisions, which a {tag} cannot hold.")
    if tag == UNIFORM_TITLE:
        if not has_title:
            raise CannotCorrect("The heading no longer has a title to put in the 240.")
        start = [code for code, _ in new].index("t")
        return tag, [("a", new[start][1]), *new[start + 1 :]]
    new_tag = tag[0] + target.tag[1:]
    if not new or new_tag not in HEADING_CODES or (tag[0] == "1" and has_title):
        raise CannotCorrect(f"A heading of this type cannot stand in place of a {tag}.")
    return new_tag, new


def _controlled_positions(tag: str, pairs: list[Subfield], depth: int) -> list[int]:
    positions = []
    for position, (code, value) in enumerate(pairs):
        if code in HEADING_CODES[tag] and value:
            depth -= code in SUBDIVISIONS
            if depth < 0:
                break
            positions.append(position)
    if not positions:
        raise CannotCorrect(f"The {tag} has no main heading.")
    return positions


def _with_identifier(pairs: list[Subfield], target: Target) -> list[Subfield]:
    result: list[Subfield] = []
    for code, value in pairs:
        if code != "0" or value.strip(END_PUNCTUATION) not in target.stale:
            result.append((code, value))
        elif target.identifier and ("0", target.identifier) not in (*pairs, *result):
            result.append(("0", target.identifier))
    if target.adds_identifier and target.identifier and ("0", target.identifier) not in result:
        result.append(("0", target.identifier))
    return result


def _indicators(field: Field, new_tag: str, target: Target) -> str:
    """The type of name and the count of nonfiling characters come from the authority."""
    tag, first, second = field[0], field[1][0], field[1][1]
    name_type, nonfiling = target.content[0], target.content[1]
    if tag == UNIFORM_TITLE:
        return first + "0"  # An authority's $t has no initial article.
    if new_tag != tag:
        first = {"00": "1", "10": "2", "11": "2", "30": "0"}.get(new_tag[1:], " ")
        first, second = (" ", "0") if new_tag == "830" else (first, " " if tag == "830" else second)
    if new_tag[1:] in _NAME_ENDINGS and name_type.isdigit():
        return name_type + second
    if new_tag[1:] == "30":
        nonfiling = nonfiling if nonfiling.isdigit() else "0"
        return first + nonfiling if new_tag == "830" else nonfiling + second
    return first + second


def _ended(value: str, old: str, field: Field, following: str, relator: str) -> str:
    """The heading's last subfield, with the mark that what follows it calls for."""
    tag, indicators = field
    if following == "h":
        if not old.endswith("."):
            return value
    elif tag == UNIFORM_TITLE or (tag[0] == "6" and following and following in SUBDIVISIONS):
        return value
    if following == relator:
        return _with_comma(value)
    if following == "v":
        return f"{value.rstrip(' ;')} ;"
    if following and old.endswith(","):
        return _with_comma(value)
    if following == "t":
        return value if value.endswith((".", "?", "!", "-")) else value.rstrip(",") + "."
    # Outside LC's own vocabularies, a heading that had no full stop follows a practice of having none.
    goes_without = tag[0] == "6" and indicators[1] not in "01" and old[-1:].isalnum()
    return value if goes_without or value.endswith(CLOSING_MARKS) else value.rstrip(",") + "."


def _joined(value: str, old: str, following: str, punctuate: bool) -> str:
    """The last subfield of a heading that the field goes on from, as with a subordinate body or a language."""
    if following.lstrip().startswith("("):
        return value
    if old.endswith((",", ";", ":")):
        return value.rstrip(" ,;:") + old[len(old[:-1].rstrip()) :]
    return value + "." if (punctuate or old.endswith(".")) and not value.endswith((".", "?", "!", "-")) else value


def _with_comma(value: str) -> str:
    return value if value.endswith((",", "-")) else value + ","


def _trimmed(value: str) -> str:
    return normalize("NFC", value).strip(END_PUNCTUATION)
