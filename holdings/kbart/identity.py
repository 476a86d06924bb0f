"""Which rows of a title list are one title.

A title_id alone will not do: a journal's former titles often share it, and some lists have none.
So a title is its name together with the best identifier that its row has. Books have no coverage
ranges to gather, so another ISBN, volume or edition is another book. When a newer list changes any
of these, holdings.kbart.continuity finds the holding again.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b

from holdings.kbart.values import ROUNDED

IDENTIFIERS = ("title_id", "print_identifier", "online_identifier")
DESCRIPTION = ("first_author", "monograph_volume", "monograph_edition")
# Filler that unrelated titles share: zeros, or a number that a spreadsheet rounded. SQL uses this pattern too.
NO_IDENTITY = re.compile(f"[0-]+|{ROUNDED.pattern}", re.IGNORECASE)
ISBN = re.compile(r"[0-9]{9}")


def title_keys(columns: Mapping[str, Sequence[str]]) -> Iterator[str]:
    identifiers = (_without_filler(columns[name]) for name in IDENTIFIERS)
    others = (columns[name] for name in ("title_url", *DESCRIPTION))
    return map(_title_key, columns["publication_title"], *identifiers, *others)


def _without_filler(cells: Sequence[str]) -> Sequence[str]:
    useless = set(filter(NO_IDENTITY.fullmatch, set(cells)))
    return ["" if cell in useless else cell for cell in cells] if useless else cells


def _title_key(
    name: str, title_id: str, in_print: str, online: str, url: str, author: str, volume: str, edition: str
) -> str:
    numbers = f"{in_print}\t{online}".replace("-", "")
    if ISBN.search(numbers):
        identity = f"book\t{title_id}\t{numbers}"
    elif title_id:
        identity = f"id\t{title_id}"
    elif in_print[:1].isdigit() or online[:1].isdigit():
        identity = f"number\t{in_print if in_print[:1].isdigit() else online}"
    else:
        identity = f"{url}\t{author}"
    return blake2b(f"{name.casefold()}\t{identity}\t{volume}\t{edition}".encode(), digest_size=8).hexdigest()
