"""Collect changes into a temporary table, for a consumer that reads the items with SQL.

with Delivery(stream.pk) as delivery:
    write_file(f"SELECT ... FROM my_items JOIN {delivery.table} ON id = item_id")
    delivery.consume()
"""

from typing import Self

from changes import sql
from changes.collection import MOST_LISTED, collecting
from changes.types import ChangeType, StreamConfig
from common.bulk import execute, fetch


class Delivery:
    """The changes that were pending on entry. It lives on one connection, one at a time."""

    table = "changes_delivery"  # item_id, version, type

    def __init__(self, stream: int | StreamConfig) -> None:
        self._stream = stream
        self.counts = dict.fromkeys(ChangeType, 0)

    def __enter__(self) -> Self:
        with collecting(self._stream) as collection:
            self.stream_id, self.collection = collection.stream.pk, collection.number
            execute(
                f"""DROP TABLE IF EXISTS pg_temp.{self.table};
                    CREATE TEMPORARY TABLE {self.table} AS
                    SELECT item_id, version, type FROM ({collection.changes()}) AS change ORDER BY item_id;
                    ALTER TABLE {self.table} ADD PRIMARY KEY (item_id);
                    ANALYZE {self.table}"""
            )
            self.counts.update(fetch(f"SELECT type, count(*) FROM {self.table} GROUP BY 1"))
            [(ids,)] = fetch(f"SELECT ARRAY(SELECT item_id FROM {self.table} LIMIT {MOST_LISTED})")
            collection.leave_bookmark(sum(self.counts.values()), ids)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        # After an error this could reconnect, and so hide that the connection was lost, perhaps in the commit.
        if error is None:
            execute(f"DROP TABLE {self.table}")

    def consume(self) -> None:
        sql.mark(self.stream_id, f"SELECT *, %s::bigint AS collection FROM {self.table}", (self.collection,))
