"""Collect changes into a temporary table, for a consumer that reads the items with SQL.

with Delivery(stream.pk) as delivery:
    write_file(f"SELECT ... FROM my_items JOIN {delivery.table} ON id = item_id")
    delivery.consume()
"""

from typing import Self

from changes import sql
from changes.types import ChangeType, StreamConfig
from common.bulk import execute, fetch


class Delivery:
    """The changes that were pending on entry. It lives on one connection, one at a time."""

    table = "changes_delivery"  # item_id, version, type

    def __init__(self, stream: int | StreamConfig) -> None:
        self._search = sql.search(stream)
        self.counts = dict.fromkeys(ChangeType, 0)

    def __enter__(self) -> Self:
        execute(
            f"""DROP TABLE IF EXISTS pg_temp.{self.table};
                CREATE TEMPORARY TABLE {self.table} AS
                SELECT item_id, version, type FROM ({self._search.sql}) AS change ORDER BY item_id;
                ALTER TABLE {self.table} ADD PRIMARY KEY (item_id);
                ANALYZE {self.table}""",
            self._search.params,
        )
        self.counts.update(fetch(f"SELECT type, count(*) FROM {self.table} GROUP BY 1"))
        return self

    def __exit__(self, error: object, *_: object) -> None:
        # After an error this could reconnect, and so hide that the connection was lost, perhaps in the commit.
        if error is None:
            execute(f"DROP TABLE {self.table}")

    def consume(self) -> None:
        sql.mark(
            self._search.stream_id,
            f"SELECT *, %s::bigint AS collection FROM {self.table}",
            (self._search.collection,),
        )
