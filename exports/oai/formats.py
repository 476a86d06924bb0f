"""The metadata formats: MARCXML, and unqualified Dublin Core mapped from it."""

from collections.abc import Callable
from typing import NamedTuple
from xml.sax.saxutils import escape

from catalog.headings import AUTHORISED, SEE_FROM, heading_text
from catalog.keys import AUTHORITY
from catalog.mapping import Mapping, Rule
from catalog.marc import marcxml
from catalog.marc.record import Record
from catalog.rules import heading_tags
from catalog.store.preparation import record_type_of

XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
_MARC_SCHEMA = "http://www.loc.gov/standards/marcxml/schema/MARC21slim.xsd"
_DC_NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
_DC_SCHEMA = "http://www.openarchives.org/OAI/2.0/oai_dc.xsd"
# Each record declares its own namespaces, since harvesters cut it out of the response as text.
_MARC_START = (
    f'<record xmlns="{marcxml.NAMESPACE}" {XSI} xsi:schemaLocation="{marcxml.NAMESPACE} {_MARC_SCHEMA}">'.encode()
)
_DC_START = (
    f'<oai_dc:dc xmlns:oai_dc="{_DC_NAMESPACE}" xmlns:dc="http://purl.org/dc/elements/1.1/" {XSI} '
    f'xsi:schemaLocation="{_DC_NAMESPACE} {_DC_SCHEMA}">'
)

# Leader/06 in the DCMI Type Vocabulary.
_TYPES = {
    code: name
    for codes, name in {
        "acdt": "Text",
        "efk": "StillImage",
        "g": "MovingImage",
        "ij": "Sound",
        "m": "Software",
        "op": "Collection",
        "r": "PhysicalObject",
    }.items()
    for code in codes
}
# A rule's kind goes before its value.
_BIB = Mapping(
    [
        Rule("title", "245 $abfgknps"),
        Rule("creator", "100 110 111 $abcdnq"),
        Rule("subject", "600 610 611 630 650 653", text=heading_text),
        Rule("description", "500 505 520 $agrt"),
        Rule("publisher", "260 264 $b", each=True),
        Rule("contributor", "700 710 711 720 $abcdnq"),
        Rule("date", "260 264 $c", each=True),
        Rule("type", "LDR/06", codes=_TYPES),
        Rule("type", "655 $a"),
        Rule("format", "856 $q", each=True),
        Rule("identifier", "856 $u", each=True, verbatim=True),
        Rule("identifier", "020 $a", "ISBN ", each=True),
        Rule("identifier", "022 $a", "ISSN ", each=True),
        Rule("language", "008/35-37"),
        Rule("language", "041 $a", each=True),
        Rule("relation", "490 $av"),
        Rule("relation", "773 776 780 785 $at"),
        Rule("coverage", "651 662", text=heading_text),
        Rule("rights", "506 540 $a"),
    ]
)
_AUTHORITY = Mapping(
    [
        Rule("title", heading_tags(AUTHORISED), text=heading_text),
        Rule("description", "678 680 $ai"),
        Rule("identifier", "010 $a", "LCCN "),
        Rule("relation", heading_tags(SEE_FROM), text=heading_text),
    ]
)


class Format(NamedTuple):
    schema: str
    namespace: str
    write: Callable[[Record], bytes]


def _marc21(record: Record) -> bytes:
    return _MARC_START + marcxml.write(record).removeprefix(b"<record>")


def _dublin_core(record: Record) -> bytes:
    mapped = (_AUTHORITY if record_type_of(record) == AUTHORITY else _BIB).apply(record)
    elements = [f"<dc:{name}>{each.kind}{escape(each.text)}</dc:{name}>" for name in mapped for each in mapped[name]]
    return "\n".join([_DC_START, *elements, "</oai_dc:dc>"]).encode()


FORMATS = {
    "marc21": Format(_MARC_SCHEMA, marcxml.NAMESPACE, _marc21),
    "oai_dc": Format(_DC_SCHEMA, _DC_NAMESPACE, _dublin_core),
}
