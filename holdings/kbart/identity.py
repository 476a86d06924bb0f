"""Which rows of a title list are one title.

A title_id alone will not do: a journal's former titles often share it, and some lists have none.
So a title is its name together with the best identifier that its row has. When a newer list
changes either, holdings.kbart.continuity finds the holding again.
"""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b

from holdings.kbart.values import SCIENTIFIC

KEY_COLUMNS = (
    *("publication_title", "title_id", "print_identifier", "online_identifier"),
    *("title_url", "first_author", "monograph_volume", "monograph_edition"),
)


def title_keys(columns: Mapping[str, Sequence[str]]) -> Iterator[str]:
    return map(_title_key, *(columns[name] for name in KEY_COLUMNS))


def _title_key(name: str, title_id: str, in_print: str, online: str, *description: str) -> str:
    if _identifies(title_id):
        identity = f"id\t{title_id}"
    elif _is_number(in_print) or _is_number(online):
        identity = "number\t" + (in_print if _is_number(in_print) else online).replace("-", "")
    else:
        identity = "\t".join(description)
    return blake2b(f"{name.casefold()}\t{identity}".encode(), digest_size=8).hexdigest()


def _identifies(value: str) -> bool:
    """A spreadsheet rounds many different numbers to the same 9.78075E+12."""
    return bool(value) and not ("+" in value and SCIENTIFIC.fullmatch(value))


def _is_number(value: str) -> bool:
    return value[:1].isdigit() and _identifies(value)
