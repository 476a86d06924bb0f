"""The records as they were at one moment, for a reader that takes many transactions, or many processes."""

from collections.abc import Mapping

import numpy as np
from django.db.models import Max

from catalog.models import Content, Record, RecordVersion
from catalog.store.reading import Ids
from changes.models import JournalEntry
from common.bulk import fetch

# Of the journal. These entries are made under the catalogue's lock, so their ids are in the order of their commits.
TOPIC = "records"

_ENTRIES_AT_ONCE = 50


def now() -> int:
    """A number for the state of the records that this statement sees."""
    return int(JournalEntry.objects.filter(topic=TOPIC).aggregate(last=Max("pk", default=0))["last"])


class Moment:
    def __init__(self, number: int) -> None:
        self._read_to = number
        # By id: the version at the moment, of each record that has had another since.
        self._versions = np.zeros(1, np.int32)

    def replaced(self, record_ids: Ids) -> dict[int, int]:
        """The version at the moment, of those that now have another. Ask after reading the current ones."""
        self._catch_up()
        ids = record_ids[record_ids < len(self._versions)]
        ids = ids[self._versions[ids] > 0]
        return dict(zip(ids.tolist(), self._versions[ids].tolist(), strict=True))

    def turn_back(self, records: Mapping[int, Record]) -> None:
        """Give these records, which have just been read, the content that they had."""
        if replaced := self.replaced(np.array([*records], np.int64)):
            earlier = RecordVersion.objects.in_bulk(list(replaced.items()))
            for record_id, version in replaced.items():
                for field in Content._meta.fields:
                    setattr(records[record_id], field.name, getattr(earlier[record_id, version], field.name))

    def _catch_up(self) -> None:
        entries = (
            JournalEntry.objects.filter(topic=TOPIC).order_by("pk").values_list("pk", "item_ids", "earlier_versions")
        )
        while rows := fetch(*entries.filter(pk__gt=self._read_to)[:_ENTRIES_AT_ONCE].query.sql_with_params()):
            for _, item_ids, versions in rows:
                ids = np.array(item_ids)
                if ids.max() >= len(self._versions):
                    self._versions = np.pad(self._versions, (0, ids.max() * 9 // 8 + 1 - len(self._versions)))
                self._versions[ids] = np.where(self._versions[ids], self._versions[ids], versions)
            self._read_to = rows[-1][0]
