"""Record ids and UUIDs are handled as NumPy arrays, since a Python object for each costs as much as finding it."""

import struct
from dataclasses import dataclass

import numpy as np
import psycopg
from django.db import connection
from django.db.models import Aggregate, BinaryField
from numpy.typing import NDArray
from psycopg.adapt import Dumper

from catalog.store.rows import packed_array

Numbers = NDArray[np.int64]

# As PostgreSQL sends and receives them.
INT8, UUID = np.dtype(">i8"), np.dtype("S16")
_TYPE_NAMES = {INT8: "int8", UUID: "uuid"}


class Sent(Aggregate):
    """A column's values, for `numbers`."""

    function = "string_agg"
    template = "%(function)s(int8send(%(expressions)s), '')"
    output_field = BinaryField()
    empty_result_set_value = None


def numbers(sent: bytes) -> Numbers:
    """The value of a `string_agg(int8send(...), '')`."""
    return np.frombuffer(sent, INT8).astype(np.int64)


def order(values: Numbers) -> Numbers:
    """`argsort` of up to 2**20 numbers below 2**43, in a fifth of the time."""
    return np.sort(values << 20 | np.arange(len(values))) & (2**20 - 1)


def parameter(items: NDArray[np.generic]) -> object:
    """An array of `INT8` or `UUID`, for a placeholder such as `%b::int8[]`."""
    item_type = psycopg.adapters.types[_TYPE_NAMES[items.dtype]]
    connection.ensure_connection()
    connection.connection.adapters.register_dumper(_Encoded, _AsItIs)
    # Dimensions, flags, item type, length and first index.
    return _Encoded(struct.pack("!5i", 1, 0, item_type.oid, len(items), 1) + packed_array(items))


@dataclass
class _Encoded:
    data: bytes


class _AsItIs(Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, value: _Encoded) -> bytes:
        return value.data
