"""The mapping rules for bibs and for authorities. They follow FOLIO's default mappings."""

from collections.abc import Callable

from catalog.headings import (
    AUTHORISED,
    HEADING_TAGS,
    HEADING_TYPES,
    SEE_ALSO,
    SEE_FROM,
    heading_text,
    heading_type,
    thesaurus,
)
from catalog.keys import AUTHORITY
from catalog.mapping import Mapped, Mapping, Rule, Value
from catalog.marc.record import Record, values
from catalog.normalisers import oclc
from catalog.source_files import SOURCE_FILES, natural_id, source_and_number
from catalog.words import CONTRIBUTOR, OTHER, TITLE

Kind = Callable[[str, str, str], str]


def by_indicator(position: int, labels: dict[str, str], otherwise: str = "") -> Kind:
    return lambda tag, content, text: labels.get(content[position - 1 : position], otherwise)


def system_number_kind(tag: str, content: str, text: str) -> str:
    return "OCLC" if oclc(text) else "System control number"


def heading_kind(tag: str, content: str, text: str) -> str:
    return HEADING_TYPES[heading_type(tag, content)]


def imprint(content: str) -> str:
    """Place, publisher and date, with commas between them where the record has no punctuation."""
    parts = [part.strip() for part in values(content, "abc")]
    return " ".join(part + "," if part[-1:].isalnum() else part for part in parts)


def heading_tags(first_digit: str) -> str:
    return " ".join(sorted(tag for tag in HEADING_TAGS if tag[0] == first_digit))


def identifier(source: str, kind: str | Kind) -> Rule:
    return Rule("identifiers", source, kind, each=True)


def contributor(source: str, kind: str, role: str = "e4") -> Rule:
    return Rule("contributors", source, kind, details={"Role": role}, zone=CONTRIBUTOR)


def subject(tags: str, kind: str) -> Rule:
    return Rule("subjects", f"{tags} $abcdfgklmnopqrstvxyz", kind, text=heading_text, zone=OTHER)


LINK_RELATIONSHIPS = {
    "0": "Resource",
    "1": "Version of resource",
    "2": "Related resource",
    "3": "Component part(s) of resource",
    "4": "Version of component part(s) of resource",
    "8": "No display constant generated",
}
_ISSUANCE = {"m": "Single unit", "s": "Serial", "b": "Serial", "i": "Integrating resource"}
_PUBLISHER_ROLES = {"0": "Production", "1": "Publication", "2": "Distribution", "3": "Manufacture"}
_NUMBERS = {"ISSN": "x", "ISBN": "z"}
_TITLE_PARTS = "adfghklmnoprst"
_OTHER_NOTES = "255 501 502 508 510 511 515 518 521 525 530 533 538 540 545 546 550 580 586 588"

INSTANCE = Mapping(
    [
        Rule("title", "245 $abfghknps", zone=TITLE),
        Rule("responsibility", "245 $c", zone=OTHER),
        Rule("alternative_titles", f"130 240 ${_TITLE_PARTS}", "Uniform title", zone=TITLE),
        Rule("alternative_titles", "246 $abfgnp", "Variant title", zone=TITLE),
        Rule("alternative_titles", "247 $abfgnp", "Former title", zone=TITLE),
        contributor("100 700 $abcdfgjklnpqtu", "Personal name"),
        contributor("110 710 $abcdfgklnptu", "Corporate name"),
        contributor("111 711 $abcdfgklnptu", "Meeting name", role="j4"),
        contributor("720 $a", "Name"),
        Rule("editions", "250 $ab"),
        Rule("publication", "260", text=imprint),
        Rule("publication", "264", by_indicator(2, _PUBLISHER_ROLES | {"4": "Copyright"}), text=imprint),
        Rule("publishers", "260 264 $b", each=True, zone=OTHER),
        Rule("dates", "008/07-10", "Date 1"),
        Rule("dates", "008/11-14", "Date 2"),
        Rule("languages", "008/35-37"),
        Rule("languages", "041 $a", each=True),
        Rule("mode_of_issuance", "LDR/07", codes=_ISSUANCE),
        Rule("physical_descriptions", "300 $abcefg"),
        Rule("publication_frequency", "310 321 $ab"),
        Rule("publication_range", "362 $a"),
        Rule("resource_types", "336 $a", each=True),
        Rule("formats", "338 $a", each=True),
        Rule("series", "800 810 811 830 $abcdfgklmnopqrstv", zone=OTHER),
        Rule("series_statements", "490 $av", zone=OTHER),
        identifier("001", "Control number"),
        identifier("010 $a", "LCCN"),
        identifier("010 $z", "Cancelled LCCN"),
        identifier("019 $a", "Cancelled system control number"),
        identifier("020 $a", "ISBN"),
        identifier("020 $z", "Invalid ISBN"),
        identifier("022 $a", "ISSN"),
        identifier("022 $myz", "Invalid ISSN"),
        identifier("022 $l", "Linking ISSN"),
        identifier("024 $a", by_indicator(1, {"1": "UPC", "2": "ISMN"}, "Other standard identifier")),
        identifier("028 $a", "Publisher or distributor number"),
        identifier("035 $a", system_number_kind),
        identifier("035 $z", "Cancelled system control number"),
        identifier("074 $a", "GPO item number"),
        Rule("classifications", "050 090 $ab", "LC"),
        Rule("classifications", "060 $ab", "NLM"),
        Rule("classifications", "080 $ab", "UDC"),
        Rule("classifications", "082 $ab", "Dewey"),
        Rule("classifications", "086 $a", "Government document"),
        subject("600", "Personal name"),
        subject("610", "Corporate name"),
        subject("611", "Meeting name"),
        subject("630", "Uniform title"),
        subject("647", "Named event"),
        subject("648", "Chronological term"),
        subject("650", "Topical term"),
        subject("651 662", "Geographic name"),
        subject("655", "Genre or form"),
        subject("653 654 656 657 658 688", "Other term"),
        Rule("notes", "500 $a", "General"),
        Rule("notes", "504 $ab", "Bibliography"),
        Rule("notes", "505 $agrt", "Contents"),
        Rule("notes", "506 $abcdefu", "Access"),
        Rule("notes", "520 $abc", "Summary"),
        Rule("notes", "590 $a", "Local"),
        Rule("notes", f"{_OTHER_NOTES} $abcdefgmn"),
        Rule("preceding_titles", "780 $at", details=_NUMBERS),
        Rule("succeeding_titles", "785 $at", details=_NUMBERS),
        Rule(
            "links",
            "856 $u",
            by_indicator(2, LINK_RELATIONSHIPS),
            each=True,
            verbatim=True,
            details={"Link text": "y", "Materials": "3", "Note": "z"},
        ),
    ]
)

AUTHORITY_RULES = Mapping(
    [
        Rule("heading", heading_tags(AUTHORISED), heading_kind, text=heading_text),
        Rule("see_from", heading_tags(SEE_FROM), heading_kind, text=heading_text),
        Rule(
            "see_also",
            heading_tags(SEE_ALSO),
            heading_kind,
            text=heading_text,
            details={"Relationship": "i"},
        ),
        identifier("001", "Control number"),
        identifier("010 $a", "LCCN"),
        identifier("010 $z", "Cancelled LCCN"),
        identifier("024 $a", "Other standard identifier"),
        identifier("035 $a", "System control number"),
        identifier("035 $z", "Cancelled system control number"),
        Rule("notes", "667 $a", "Non-public"),
        Rule("notes", "680 $ai", "Scope"),
        Rule("notes", "682 $ai0", "Deleted heading"),
    ]
)


def map_record(record: Record, record_type: str) -> Mapped:
    """The instance that a bib describes, or the authority that an authority record does."""
    if record_type != AUTHORITY:
        return INSTANCE.apply(record)
    source = SOURCE_FILES.get(source_and_number(record)[0])
    derived = {
        "natural_id": natural_id(record),
        "source_file": source.label if source else "",
        "thesaurus": thesaurus(record, record.first("008") or ""),
    }
    mapped = AUTHORITY_RULES.apply(record)
    return mapped | {name: [Value(text)] for name, text in derived.items() if text}
