"""Running the catalogue's bulk statements with as little Python per row as possible."""

from collections.abc import Iterable

import orjson

from catalog.folding import SEPARATOR
from catalog.rows import COPY_HEADER, COPY_TRAILER
from common import bulk

# Splitting one string is several times faster than having psycopg quote each item of a list.
TEXTS = f"string_to_array(%s, chr({ord(SEPARATOR)}))"
NUMBERS = "string_to_array(%s, ',')::bigint[]"

ROWS_SENT_AT_ONCE = 200


def texts(values: Iterable[str]) -> str:
    """The parameter for `TEXTS`."""
    return SEPARATOR.join(values)


def numbers(values: Iterable[int]) -> str:
    """The parameter for `NUMBERS`."""
    return orjson.dumps([*values])[1:-1].decode()


def copy_rendered(table: str, columns: str, rendered: Iterable[bytes]) -> None:
    """Copy rows that `catalog.rows` makes. PostgreSQL stores the first while the later ones are being made."""
    with bulk.copying(f"COPY {table} ({columns}) FROM STDIN (FORMAT binary)") as copy:
        copy.write(COPY_HEADER)
        for some in bulk.batched(rendered, ROWS_SENT_AT_ONCE):
            copy.write(b"".join(some))
        copy.write(COPY_TRAILER)


def copy_text(table: str, columns: str, lines: str) -> None:
    """Copy rows in PostgreSQL's text format."""
    with bulk.copying(f"COPY {table} ({columns}) FROM STDIN") as copy:
        copy.write(lines)
