"""The only writer of records, and the only owner of their tables.

    change = Change(prepare(record, current_plan()))
    write([change], job.id)
    write([Change(prepare(corrected, current_plan()), change.record_id)], job.id)

To delete a record, write it with leader/05 `d` (`preparation.as_deleted`). Others read through the models, `lookups`
and `reading`, and join their own tables to `relations`.
"""

from catalog.store.batch import Change
from catalog.store.locking import WRITE_QUEUE, lock_catalog, lock_for_page
from catalog.store.writing import (
    WORD_INDEX,
    Extension,
    current_plan,
    prepare_stored,
    register,
    reversions,
    revert,
    write,
)

__all__ = [
    "WORD_INDEX",
    "WRITE_QUEUE",
    "Change",
    "Extension",
    "current_plan",
    "lock_catalog",
    "lock_for_page",
    "prepare_stored",
    "register",
    "reversions",
    "revert",
    "write",
]
