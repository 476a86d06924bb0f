"""The vocabularies that authority records come from, known by the letters that begin an id."""

import re
from typing import NamedTuple

from catalog.marc.record import Record
from catalog.normalisers import lccn


class SourceFile(NamedTuple):
    label: str
    prefixes: str
    base_url: str = ""


_LC = "http://id.loc.gov/authorities/"
SOURCE_FILES = {
    "naf": SourceFile("LC Name Authority File", "n nb nr no ns", _LC + "names/"),
    "lcsh": SourceFile("LC Subject Headings", "sh", _LC + "subjects/"),
    "lcshac": SourceFile("LC Children's Subject Headings", "sj", _LC + "childrensSubjects/"),
    "lcgft": SourceFile("LC Genre/Form Terms", "gf", _LC + "genreForms/"),
    "lcdgt": SourceFile("LC Demographic Group Terms", "dg", _LC + "demographicTerms/"),
    "lcmpt": SourceFile("LC Medium of Performance Thesaurus", "mp", _LC + "performanceMediums/"),
    "fast": SourceFile("FAST", "fst", "http://id.worldcat.org/fast/"),
    "mesh": SourceFile("Medical Subject Headings", "d", "https://id.nlm.nih.gov/mesh/"),
    "aat": SourceFile("Art & Architecture Thesaurus", "aat aatg aatfg", "http://vocab.getty.edu/aat/"),
    "tgm": SourceFile(
        "Thesaurus for Graphic Materials",
        "lcgtm tgm",
        "http://id.loc.gov/vocabulary/graphicMaterials/",
    ),
    "gsafd": SourceFile("Guidelines on Subject Access to Fiction and Drama", "gsafd"),
    "rbmscv": SourceFile("RBMS Controlled Vocabulary", "rbmscv"),
}
_BY_PREFIX = {prefix: code for code, source in SOURCE_FILES.items() for prefix in source.prefixes.split()}
_LCCN_PREFIXES = re.compile(r"\x1fa *([A-Za-z]+)([^\x1f]*)").findall
# Who may be named in the 003 of a record whose 001 is the file's own number.
_AGENCIES = {"fast": ("OCOLC",), "mesh": ("DNLM",), "aat": ("CMALG", "AAT")}
_LC_AGENCIES = ("DLC",)
_is_mesh_number = re.compile(r"D\d{6}(?:\d{3})?").fullmatch
_PREFIX = re.compile(r" *([A-Za-z]*)(.*)").findall


def source_and_number(record: Record) -> tuple[str, str]:
    """The source file's code ("" if unknown), and the 010 $a or else the 001 that shows it."""
    for letters, rest in _LCCN_PREFIXES(record.first("010") or ""):
        if code := _BY_PREFIX.get(letters.lower()):
            return code, letters + rest
    letters, rest = _PREFIX(record.first("001") or "")[0]
    return _BY_PREFIX.get(letters.lower(), ""), letters + rest


def natural_id(record: Record) -> str:
    """The id by which the source file knows the record, such as `n79021164`."""
    code, number = source_and_number(record)
    return "".join(filter(str.isalnum, lccn(number) if code and code not in _AGENCIES else number))


def source_of(number: str, agency: str) -> str:
    """The code of the file that gave out a number, or "". Anyone's local numbers may begin with the same letters."""
    letters, rest = _PREFIX(number)[0]
    code = _BY_PREFIX.get(letters.lower(), "")
    is_its_agency = agency.strip().upper() in ("", *_AGENCIES.get(code, _LC_AGENCIES))
    is_its_form = _is_mesh_number(number.strip()) if code == "mesh" else lccn(rest).isdigit()
    return code if is_its_agency and is_its_form else ""


def address_of(record: Record) -> str:
    """Where its source file publishes it; "" if that is not known."""
    number = source_and_number(record)[1]
    is_lccn = any(letters + rest == number for letters, rest in _LCCN_PREFIXES(record.first("010") or ""))
    code = source_of(number, "" if is_lccn else record.first("003") or "")
    if not code or not (base := SOURCE_FILES[code].base_url):
        return ""
    number = natural_id(record)
    return base + (number.lstrip("fst0") if code == "fast" else number.lstrip("aftg") if code == "aat" else number)
