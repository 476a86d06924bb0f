"""The ways in which two values can be made comparable. To add one, decorate a function here.

A normaliser returns "" for a value that is not of its kind, and such a value matches nothing.
Stored match keys depend on these functions: when one changes, its keys must be built again.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from operator import mul

from stdnum import ean

from catalog.folding import folded_words
from catalog.marc.record import DELIMITER, subfields

Normalise = Callable[[str], str]


@dataclass(frozen=True)
class Normaliser:
    label: str
    apply: Normalise
    # Whether it compares a field's chosen subfields together, delimiters and codes included.
    whole_field: bool = False


NORMALISERS: dict[str, Normaliser] = {}


def normaliser(label: str, *, whole_field: bool = False) -> Callable[[Normalise], Normalise]:
    def register(function: Normalise) -> Normalise:
        NORMALISERS[function.__name__] = Normaliser(label, function, whole_field)
        return function

    return register


@normaliser("Exact")
def exact(value: str) -> str:
    """Only what nobody can see is ignored: Unicode form and spaces at either end."""
    return unicodedata.normalize("NFC", value.strip())


_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_NOT_DIGITS = re.compile(r"\D+")


@normaliser("Letters and digits only")
def alphanumerics(value: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", exact(value)).casefold()


@normaliser("Digits only")
def numerics(value: str) -> str:
    return _NOT_DIGITS.sub("", value)


@normaliser("LCCN")
def lccn(value: str) -> str:
    """`n78-89035` and `n  78089035 //r86` both give `n78089035`."""
    number = value.replace(" ", "").partition("/")[0].lower()
    if "-" in number:
        year, _, serial = number.partition("-")
        return year + serial.zfill(6)
    return number


OCLC_AGENCY = "(ocolc)"
_OCLC = re.compile(r"(?:(?:\(ocolc\))?(?:ocm|ocn|on|ocl7)|\(ocolc\)([a-z]*))0*([1-9]\d*[a-z]?)").fullmatch


@normaliser("OCLC number")
def oclc(value: str) -> str:
    """`(OCoLC)ocm00064758` gives `(ocolc)64758`. Other series (`oca`, `fst`) keep their prefix."""
    match = _OCLC(value.replace(" ", "").replace(".", "").lower())
    return f"{OCLC_AGENCY}{match[1] or ''}{match[2]}" if match else ""


@normaliser("System number")
def system_number(value: str) -> str:
    """`(DE-588) 118540238` gives `(de-588)118540238`."""
    return oclc(value) or exact(value).replace(" ", "").lower()


_ISBN = re.compile(r"(?<!\d)(?:97[89]\d{10}|\d{9}[\dX])(?!\d)").search
_SPACED_DIGITS = re.compile(r"(?<=\d) (?=[\dX])")
_ISSN = re.compile(r"(?<!\d)(\d{4}) ?(\d{3}[\dX])(?!\d)").search


@normaliser("ISBN")
def isbn(value: str) -> str:
    """Thirteen digits, so that both forms match. One that fails its check is left as ten."""
    text = value.replace("-", "").upper()
    match = _ISBN(text) or _ISBN(_SPACED_DIGITS.sub("", text))
    if not match:
        return ""
    number = match[0]
    if len(number) == 13 or sum(map(mul, map(int, number[:9]), range(1, 10))) % 11 != (
        10 if number[9] == "X" else int(number[9])
    ):
        return number
    stem = "978" + number[:9]
    return stem + str(ean.calc_check_digit(stem))


@normaliser("ISSN")
def issn(value: str) -> str:
    match = _ISSN(value.replace("-", "").upper())
    return match[1] + match[2] if match else ""


_NON_SORTING = re.compile("\x98[^\x9c]*\x9c")


@normaliser("NACO heading", whole_field=True)
def naco(value: str) -> str:
    """A field's content, or plain text taken as $a, with its subfield boundaries kept.

    `Ku, Ch'ün,$d1950-` gives `ku, chun`, a delimiter and `1950`.
    """
    parts = []
    for code, text in subfields(value) if DELIMITER in value else [("a", value)]:
        pieces = _NON_SORTING.sub("", text).split(",", 1 if code == "a" else 0)
        if part := ", ".join(filter(None, map(folded_words, pieces))):
            parts.append(part)
    return DELIMITER.join(parts)


_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch


def uuid_in(value: str) -> str:
    """The UUID that a value is, in lower case, or "". UUIDs have columns of their own, not match keys."""
    text = value.strip().lower()
    return text if _UUID(text) else ""
