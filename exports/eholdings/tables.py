"""A table of packages or holdings, which PostgreSQL's COPY turns into CSV lines."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from django.db import connection
from django.db.models import QuerySet, Value

from common.spreadsheet import csv_blocks
from exports.eholdings.expressions import Sql, first
from exports.eholdings.fields import HOLDING_FIELDS, PACKAGE_FIELDS, Field
from holdings.models import Holding


@dataclass(frozen=True)
class Options:
    """How KBART and MARC give out a table's titles."""

    as_supplied: bool = False
    proxied: bool = False
    # Whether a title's holdings in several packages make one record.
    across_packages: bool = False


@dataclass(frozen=True)
class Table:
    """`rows` may be any packages or holdings, withdrawn ones too, and is written in its own order."""

    rows: QuerySet[Any]
    fields: Sequence[Field]
    options: Options = Options()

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

    def lines(self) -> AbstractContextManager[Iterator[list[bytes]]]:
        """Blocks of CSV lines, without line ends. The connection can do nothing else meanwhile."""
        cells = {f"cell_{n}": first(field.value, Value("")) for n, field in enumerate(self.fields)}
        query = self.rows.annotate(**cells).values_list(*cells).query
        select = query.get_compiler(connection=connection, elide_empty=False).as_sql()
        # Without quotes, the row of a lone empty cell would be a blank line.
        return csv_blocks(*select, null="") if len(cells) == 1 else csv_blocks(*select)

    @contextmanager
    def cells(self) -> Iterator[Iterator[list[list[str]]]]:
        """The same blocks, with each line as its cells."""
        with self.lines() as blocks:
            yield (list(csv.reader(map(bytes.decode, block))) for block in blocks)
