"""A brief MARC record for an online title, with a link for each of its holdings' addresses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stdnum import isbn, issn

from catalog.marc.record import DELIMITER, Field, Record, plain_text
from exports.eholdings.expressions import Sql, sql
from exports.eholdings.offers import Offer
from holdings import coverage
from holdings.columns import RECORD_SEPARATOR, VALUE_SEPARATOR
from holdings.effective import EFFECTIVE
from holdings.models import WHOLE_WORKS, ResourceType
from holdings.ranges import Depth

# With a holding's id in the 001, this 003 lets an import find the record that an earlier export made.
AGENCY = "kbapp"

_MERGED = ("isbn_online", "isbn_print", "issn_online", "issn_print", "contributors", "subjects", "edition")
# What a record needs besides an offer's usual values.
VALUES: dict[str, Sql] = {
    **{name: EFFECTIVE[name] for name in _MERGED},
    **{name: sql("%(expressions)s::text", name) for name in ("id", "package_id")},
}


class _Material(NamedTuple):
    type_and_level: str  # leader/06-07
    details: str  # 008/18-34, where "o" says online and "|" is not coded
    file_type: str  # 006/09
    content: tuple[str, str]  # 336


_TEXT = ("text", "txt")
_BOOK = _Material("am", "|||||o|||||||| ||", "d", _TEXT)
_SOUND = _Material("im", "||nn|o|||||||| n ", "h", ("sounds", "snd"))


def _continuing(level: str, kind: str) -> _Material:
    return _Material(f"a{level}", f"|| {kind}|o||||||   ||", "d", _TEXT)


_MATERIALS = {
    str(kind.label): material
    for kind, material in {
        ResourceType.JOURNAL: _continuing("s", "p"),
        ResourceType.NEWSLETTER: _continuing("s", "p"),
        ResourceType.NEWSPAPER: _continuing("s", "n"),
        ResourceType.BOOK_SERIES: _continuing("s", "m"),
        ResourceType.DATABASE: _continuing("i", "d"),
        ResourceType.WEBSITE: _continuing("i", "w"),
        ResourceType.AUDIOBOOK: _SOUND._replace(content=("spoken word", "spw")),
        ResourceType.STREAMING_AUDIO: _SOUND,
        # Visual materials have their form of item at 008/29.
        ResourceType.STREAMING_VIDEO: _Material(
            "gm", "||| |     |o   v|", "c", ("two-dimensional moving image", "tdi")
        ),
    }.items()
}

# A list does not give a title's language, so this leaves out articles that are also common words, such as "Die".
_ARTICLES = "an?|the|de[mr]|das|eine[mnrs]?|ein|el|gli|il|l[aeo]s?|os|uma?|un[aeo]?"
_NONFILING = re.compile(rf"""["'\[(*]*(?:(?:{_ARTICLES}) |g?l')[ "'\[\]()*]*(?=\S)""", re.IGNORECASE)
_NO_ARTICLE = re.compile(
    r"""["'\[(*]*(?:a (?:&|is|isn't|l'|la|to|priori|posteriori)|el (?:ni[nñ]o|salvador)|la salle|las vegas"""
    r"|lo (?:cual|mein|que)|los (?:alamos|angeles))(?:(?<=')|(?!\w))",
    re.IGNORECASE,
)
_NOT_A_DIGIT = re.compile("[^0-9X]")
_ACCESS_METHODS = {"http": "4", "https": "4", "ftp": "1"}


def control_number(number: int) -> str:
    return f"kb{number:09}"


def brief_record(number: int, offers: Sequence[Offer], entered: str, *, deleted: bool = False) -> Record:
    """The offers are one title's, and the first describes it. `entered` is the date for 008/00-05."""
    title = offers[0].values
    name = plain_text(title["publication_title"]).strip() or "[Untitled]"
    material = _material(offers[0])
    published = title["date_monograph_published_online"] or title["date_monograph_published_print"]
    year = published[:4] if re.match("[0-9]{4}", published) else ""
    dates = "uuuuuuuuu" if material.type_and_level[1] != "m" else f"s{year}    " if year else "nuuuuuuuu"
    people = (each.rpartition(" (")[0] or each for each in _listed(offers[:1], "contributors", RECORD_SEPARATOR))
    other_names = {each.values["publication_title"].casefold(): each.values["publication_title"] for each in offers}
    del other_names[title["publication_title"].casefold()]
    fields = [
        ("001", control_number(number)),
        ("003", AGENCY),
        ("006", f"m     o  {material.file_type}        "),
        ("007", "cr |||||||||||"),
        ("008", f"{entered}{dates}xx {material.details}und d"),
        *_identifiers(offers),
        _field("245", f"0{_nonfiling(name)}", {"a": name if name.endswith(".") else f"{name}."}),
        *(_field("246", "3 ", {"a": other}) for other in other_names.values()),
        _field("250", "  ", {"a": title["edition"]}),
        _field("264", " 1", {"b": title["publisher_name"], "c": year}),
        _rda("336", *material.content, "rdacontent"),
        _rda("337", "computer", "c", "rdamedia"),
        _rda("338", "online resource", "cr", "rdacarrier"),
        *(_field("653", "  ", {"a": subject}) for subject in _listed(offers, "subjects", RECORD_SEPARATOR)),
        *(_field("700", "1 ", {"a": person}) for person in dict.fromkeys(people)),
        *(link for each in offers for link in _links(each, title["publication_title"])),
    ]
    leader = f"00000{'d' if deleted else 'n'}{material.type_and_level} a22000003c 4500"
    return Record(leader, [field for field in dict.fromkeys(fields) if len(field[1]) > 2])


def _material(offer: Offer) -> _Material:
    kind = offer.values["resource_type"]
    if kind in _MATERIALS:
        return _MATERIALS[kind]
    is_serial = kind not in WHOLE_WORKS and offer.values["publication_type"].lower() == "serial"
    return _continuing("s", "|") if is_serial else _BOOK


def _field(tag: str, indicators: str, subfields: dict[str, str]) -> Field:
    content = indicators
    for code, text in subfields.items():
        if text and (text := plain_text(text).strip()):
            content += DELIMITER + code + text
    return tag, content


@cache
def _rda(tag: str, term: str, code: str, source: str) -> Field:
    return _field(tag, "  ", {"a": term, "b": code, "2": source})


def _listed(offers: Sequence[Offer], name: str, separator: str) -> Iterable[str]:
    return {item: None for each in offers for item in each.values[name].split(separator) if item}


def _identifiers(offers: Sequence[Offer]) -> Iterator[Field]:
    def compact(name: str) -> list[str]:
        return [_NOT_A_DIGIT.sub("", each.upper()) for each in _listed(offers, name, VALUE_SEPARATOR)]

    online = compact("isbn_online")
    for number in online + compact("isbn_print"):
        yield _field("020", "  ", {"a" if number in online and isbn.is_valid(number) else "z": number})
    for number in compact("issn_online") + compact("issn_print"):
        yield _field("022", "  ", {"a" if issn.is_valid(number) else "y": f"{number[:4]}-{number[4:]}"})


def _nonfiling(title: str) -> int:
    """The length of an initial article, with the spaces and marks around it."""
    article = _NONFILING.match(title.replace("’", "'"))
    if not article or _NO_ARTICLE.match(title) or article.end() > 9:
        return 0
    is_acronym = re.search("[A-Z]{2}", article[0]) and not title.isupper()  # as in "UN Chronicle"
    return 0 if is_acronym else article.end()


def _links(offer: Offer, record_title: str) -> Iterator[Field]:
    """A link for the ranges that have the same address, embargo and depth."""
    by_terms = defaultdict(list)
    for each in offer.ranges:
        if each.address:
            by_terms[each.terms].append(each.dates)
    own_title = offer.values["publication_title"]
    for (embargo, depth, address), dates in by_terms.items():
        period = embargo and coverage.explain_embargo(coverage.format_embargo(embargo))
        notes = (
            offer.values["package__name"],
            "" if own_title.casefold() == record_title.casefold() else f"As {own_title}",
            "" if depth is Depth.FULL_TEXT else f"{depth.capitalize()} only",
            period and f"Embargo: {period}",
            offer.statement,
        )
        # Abstracts are a related resource, so that a catalogue does not offer them as the full text.
        relationship = "2" if depth is Depth.ABSTRACTS else "0"
        method = _ACCESS_METHODS.get(address.partition(":")[0].lower(), " ")
        subfields = {
            "3": "; ".join(dict.fromkeys(filter(None, dates))),
            "u": address,
            "z": ". ".join(filter(None, notes)),
        }
        yield _field("856", method + relationship, subfields)
