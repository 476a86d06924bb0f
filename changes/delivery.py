"""Collect changes into a temporary table, for a consumer that reads the items with SQL.

with Delivery(stream.pk) as delivery:
    write_file(f"SELECT ... FROM my_items JOIN {delivery.table} ON id = item_id")
    delivery.consume()
"""

from typing import Self

from django.db import connection

from changes import sql
from changes.types import ChangeType


class Delivery:
    """The changes that were pending on entry. It lives on one connection, one at a time."""

    table = "changes_delivery"  # item_id, version, type

    def __init__(self, stream_id: int) -> None:
        self._search = sql.search(stream_id)
        self.counts = dict.fromkeys(ChangeType, 0)

    def __enter__(self) -> Self:
        with connection.cursor() as cursor:
            cursor.execute(
                f"CREATE TEMPORARY TABLE {self.table} AS SELECT item_id, version, type"
                f" FROM ({self._search.sql}) AS change ORDER BY item_id",
                self._search.params,
            )
            cursor.execute(f"ALTER TABLE {self.table} ADD PRIMARY KEY (item_id)")
            cursor.execute(f"ANALYZE {self.table}")
            cursor.execute(f"SELECT type, count(*) FROM {self.table} GROUP BY 1")
            self.counts.update(cursor.fetchall())
        return self

    def __exit__(self, *_: object) -> None:
        with connection.cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS {self.table}")

    def consume(self) -> None:
        sql.mark(
            self._search.stream_id,
            f"SELECT *, %s::bigint AS collection FROM {self.table}",
            (self._search.collection,),
        )
