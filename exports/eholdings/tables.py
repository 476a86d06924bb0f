"""A table of packages or holdings, which PostgreSQL's COPY turns into CSV lines."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from django.db import connection
from django.db.models import QuerySet, Value

from exports.eholdings.expressions import Sql, first
from exports.eholdings.fields import HOLDING_FIELDS, PACKAGE_FIELDS, Field
from holdings.models import Holding

BLOCK_ROWS = 500


@dataclass(frozen=True)
class Table:
    """`rows` may be any packages or holdings, withdrawn ones too, and is written in its own order."""

    rows: QuerySet[Any]
    fields: Sequence[Field]

    @classmethod
    def of(cls, rows: QuerySet[Any], keys: Iterable[str] = (), leading: Mapping[str, Sql] | None = None) -> Self:
        """The declared fields with these keys, after any `leading` columns such as {"Change": "an_annotation"}."""
        declared = HOLDING_FIELDS if rows.model is Holding else PACKAGE_FIELDS
        own = [Field(heading, heading, value) for heading, value in (leading or {}).items()]
        return cls(rows, [*own, *(declared[key] for key in keys)])

    @property
    def has_titles(self) -> bool:
        return self.rows.model is Holding

    @property
    def headings(self) -> list[str]:
        return [field.heading for field in self.fields]

    def followed_by(self, values: Mapping[str, Sql]) -> Self:
        return replace(self, fields=[*self.fields, *(Field(key, key, value) for key, value in values.items())])

    def only(self, ids: list[int]) -> Self:
        return replace(self, rows=self.rows.filter(pk__in=ids))

    @contextmanager
    def lines(self) -> Iterator[Iterator[list[bytes]]]:
        """Blocks of CSV lines, without line ends. The connection can do nothing else meanwhile."""
        with (
            connection.cursor() as cursor,
            connection.wrap_database_errors,
            cursor.copy(cursor.mogrify(*self._copy())) as copy,
        ):
            received = iter(copy)
            yield iter(lambda: [bytes(line[:-1]) for line in islice(received, BLOCK_ROWS)], [])

    @contextmanager
    def cells(self) -> Iterator[Iterator[list[list[str]]]]:
        """The same blocks, with each line as its cells."""
        with self.lines() as blocks:
            yield (list(csv.reader(map(bytes.decode, block))) for block in blocks)

    def _copy(self) -> tuple[str, Sequence[Any]]:
        cells = {f"cell_{n}": first(field.value, Value("")) for n, field in enumerate(self.fields)}
        query = self.rows.annotate(**cells).values_list(*cells).query
        select, parameters = query.get_compiler(connection=connection, elide_empty=False).as_sql()
        # COPY quotes whatever looks like its null, and no cell is null. So only a lone empty cell gets
        # quotes, without which its row would be a blank line.
        null = "" if len(cells) == 1 else r"\N"
        return f"COPY ({select}) TO STDOUT (FORMAT csv, NULL '{null}')", parameters
