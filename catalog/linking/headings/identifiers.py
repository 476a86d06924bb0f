"""The $0 of a bib heading: the ways it is spelt, and how we write one."""

import re

from catalog.keys import (
    AGENCY_NUMBER,
    AUTHORITY,
    CANCELLED_LCCN,
    CONTROL_NUMBER,
    LCCN,
    STANDARD_NUMBER,
    SYSTEM_NUMBER,
    KeySpec,
)
from catalog.linking.headings.traits import GND_AGENCY
from catalog.marc.record import Record
from catalog.source_files import address_of, source_of

_ADDRESS = re.compile(r"(?:\(uri\) *)?(?:https?://)?([\w-]+(?:\.[\w-]+)+/\S+?)(?:\.(?:html|json|rdf|xml))?/?").fullmatch
_WITH_AGENCY = re.compile(r"(?:\(([^)]*)\))? *(.*)").findall
# What goes before the last part of an address to make the number that the authority record has.
_NUMBER_PREFIXES = {
    "id.loc.gov/": "(DLC)",
    "lccn.loc.gov/": "(DLC)",
    "id.nlm.nih.gov/": "",
    "id.worldcat.org/fast/": "(OCoLC)fst",
    "vocab.getty.edu/": "aat",
    "d-nb.info/": GND_AGENCY,
}


def _key(spec: KeySpec, value: str) -> str:
    return spec.key(AUTHORITY, spec.normalise(value))


def keys_for(identifier: str) -> list[str]:
    """The match keys that an authority with this identifier could have. See also `cancelled`."""
    if address := _ADDRESS(identifier):
        return _keys_for_address(address[1])
    agency, number = _WITH_AGENCY(identifier.removeprefix("info:lccn/"))[0]
    if not number:
        return []
    if agency.upper() == "DLC":
        return [_key(LCCN, number)]
    keys = [_key(SYSTEM_NUMBER, identifier), _key(AGENCY_NUMBER, f"({agency}){number}")] if agency else []
    # A letter prefix identifies the agency. A bare number could be from any agency.
    if number[0].isalpha():
        keys.append(_key(LCCN, number))
    if number[0].isalpha() or not agency:
        keys.append(_key(CONTROL_NUMBER, number))
    return keys


def _keys_for_address(address: str) -> list[str]:
    last = address.rpartition("/")[2]
    if address.startswith("id.worldcat.org/fast/"):
        return keys_for(f"(OCoLC)fst{last.removeprefix('fst').zfill(8)}")
    for start, prefix in _NUMBER_PREFIXES.items():
        if address.startswith(start):
            return keys_for(prefix + last)
    return [_key(STANDARD_NUMBER, f"{scheme}://{address}") for scheme in ("http", "https")]


def cancelled(keys: list[str]) -> list[str]:
    """For the LCCNs among some keys, those of a record that lists them in 010 $z."""
    start = LCCN.key(AUTHORITY, "")
    return [CANCELLED_LCCN.key(AUTHORITY, key.removeprefix(start)) for key in keys if key.startswith(start)]


def file_of(identifier: str) -> str:
    """The file that gives out such numbers: a source file's code, or else an agency's. "" if it does not say."""
    if address := _ADDRESS(identifier):
        start = next((each for each in _NUMBER_PREFIXES if address[1].startswith(each)), None)
        return "" if start is None else file_of(_NUMBER_PREFIXES[start] + address[1].rpartition("/")[2])
    agency, number = _WITH_AGENCY(identifier.removeprefix("info:lccn/"))[0]
    return source_of(number, agency) or agency.upper() if number else ""


def files_of(authority: Record) -> set[str]:
    """The authority files that a record belongs to, named as by `file_of`."""
    agency = (authority.first("003") or "").strip().upper()
    return {file_of(identifier_of(authority)), agency} - {""}


def identifier_of(authority: Record) -> str:
    """The address of an authority in its source file, or else a number that finds it here; "" if it has none."""
    if address := address_of(authority):
        return address
    if numbers := [each.strip() for each in authority.values("035", "a") if each.startswith(GND_AGENCY)]:
        return numbers[0]
    agency, number = ((authority.first(tag) or "").strip() for tag in ("003", "001"))
    if number:
        return f"({agency}){number}" if agency else number
    return next((f"(DLC){lccn}" for lccn in LCCN.values(authority)), "")
