"""Passing long lists to SQL with as little Python for each item as possible."""

from collections.abc import Iterable

import orjson

from catalog.folding import SEPARATOR

# Splitting one string is several times faster than having psycopg quote each item of a list.
TEXTS = f"string_to_array(%s, chr({ord(SEPARATOR)}))"
NUMBERS = "string_to_array(%s, ',')::bigint[]"


def texts(values: Iterable[str]) -> str:
    """The parameter for `TEXTS`."""
    return SEPARATOR.join(values)


def numbers(values: Iterable[int]) -> str:
    """The parameter for `NUMBERS`."""
    return orjson.dumps([*values])[1:-1].decode()
