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
from catalog.marc.record import Record
from catalog.source_files import SOURCE_FILES, natural_id, source_and_number

_ADDRESS = re.compile(r"(?:\(uri\) *)?(?:https?://)?([\w-]+(?:\.[\w-]+)+/\S+?)(?:\.(?:html|json|rdf|xml))?/?").fullmatch
_WITH_AGENCY = re.compile(r"(?:\(([^)]*)\))? *(.*)").findall
# What goes before the last part of an address to make the number that the authority record has.
_NUMBER_PREFIXES = {"id.loc.gov/": "(DLC)", "id.nlm.nih.gov/": "", "vocab.getty.edu/": "aat", "d-nb.info/": "(DE-588)"}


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
    # Letters say whose number it is. Without them, another agency's number could be anybody's.
    if number[0].isalpha():
        keys.append(_key(LCCN, number))
    if number[0].isalpha() or not agency:
        keys.append(_key(CONTROL_NUMBER, number))
    return keys


def _keys_for_address(address: str) -> list[str]:
    last = address.rpartition("/")[2]
    if address.startswith("id.worldcat.org/fast/"):
        return keys_for(f"(OCoLC)fst{last.removeprefix('fst').zfill(8)}")
    if address.startswith("lccn.loc.gov/"):
        return [_key(LCCN, last)]
    for start, prefix in _NUMBER_PREFIXES.items():
        if address.startswith(start):
            return keys_for(prefix + last)
    return [_key(STANDARD_NUMBER, f"{scheme}://{address}") for scheme in ("http", "https")]


def cancelled(keys: list[str]) -> list[str]:
    """For the LCCNs among some keys, those of a record that lists them in 010 $z."""
    start = LCCN.key(AUTHORITY, "")
    return [CANCELLED_LCCN.key(AUTHORITY, key.removeprefix(start)) for key in keys if key.startswith(start)]


def identifier_of(authority: Record) -> str:
    """The address of an authority in its source file, or else a number that finds it here; "" if it has none."""
    code = source_and_number(authority)[0]
    if code and (base := SOURCE_FILES[code].base_url):
        number = natural_id(authority)
        return base + (number.lstrip("fst0") if code == "fast" else number.lstrip("aftg") if code == "aat" else number)
    agency, number = ((authority.first(tag) or "").strip() for tag in ("003", "001"))
    if number:
        return f"({agency}){number}" if agency else number
    return next((f"(DLC){lccn}" for lccn in LCCN.values(authority)), "")
