"""Editing records each by itself. Other processes edit and index a page while this one writes the page before."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import chain, pairwise
from typing import NamedTuple

from django.conf import settings
from django.db.models.functions import Length

from catalog import linking, store
from catalog.edits import log
from catalog.edits.editor import Editor
from catalog.edits.models import Outcome
from catalog.edits.pool import process_pool, shared
from catalog.marc import record as marc
from catalog.marc import stored
from catalog.marc.errors import RecordError
from catalog.models import Record
from catalog.store import lookups
from catalog.store.preparation import CHUNK_SIZE, Plan, bare_digest, prepare_all
from catalog.store.reading import Ids
from common.bulk import batched, until_full, using_indexes

PAGE_SIZE = 2_000

Editing = Callable[[marc.Record], marc.Record]


class _Old(NamedTuple):
    id: int
    version: int
    record_type: str
    label: str
    marc: bytes
    digest: bytes
    deleted: bool
    generated: bool


class _Page(NamedTuple):
    last_id: int
    olds: list[_Old]
    entries: Iterable[log.Entry]


def edit_each(editor: Editor, ids: Ids, editing: Editing) -> None:
    """The ids ascend. Each step leaves its last in the checkpoint, as `after`."""
    run, plan = editor.run, store.current_plan()
    total = run.job.total + len(ids)
    with process_pool((editing, plan)) as pool:
        # pairwise reads one page ahead, which keeps the pool busy.
        for page, _ in pairwise(chain(_pages(ids, editing, plan, pool), [None])):
            assert page
            run.progress(run.job.total, total, "Editing records")
            entries = dict(zip((old.id for old in page.olds), page.entries, strict=True))
            with editor.step() as step:
                # A person may have saved some of them since they were read.
                now = lookups.summaries(entries)
                if stale := _read([old.id for old in page.olds if now[old.id].version != old.version]):
                    entries |= zip((old.id for old in stale), _entries(stale, editing, plan), strict=True)
                editor.apply(step, list(entries.values()))
                step.checkpoint["after"] = page.last_id


def _pages(ids: Ids, editing: Editing, plan: Plan, pool: Executor) -> Iterator[_Page]:
    while len(ids):
        with using_indexes():
            some = Record.objects.filter(id__in=ids[:PAGE_SIZE].tolist()).order_by("id")
            sizes = dict(some.values_list("id", Length("marc")))
        taken = until_full(list(sizes), sizes.values(), lookups.BATCH_BYTES)
        ids, olds = ids[len(taken) :], _read(taken)
        if settings.IMPORT_PROCESSES and len(olds) > CHUNK_SIZE:
            yield _Page(taken[-1], olds, chain.from_iterable(pool.map(_in_pool, batched(olds, CHUNK_SIZE))))
        else:
            yield _Page(taken[-1], olds, _entries(olds, editing, plan))


@using_indexes()
def _read(ids: list[int]) -> list[_Old]:
    records = Record.objects.existing().filter(id__in=ids).order_by("id")
    return [*map(_Old._make, records.values_list(*_Old._fields))]


def _in_pool(olds: Sequence[_Old]) -> list[log.Entry]:
    return _entries(olds, *shared())


def _entries(olds: Sequence[_Old], editing: Editing, plan: Plan) -> list[log.Entry]:
    entries, changed, sources = [], [], []
    for old in olds:
        entries.append(entry := log.Entry(old.record_type, Outcome.UNCHANGED, old.label, subject=log.Stored(old.id)))
        try:
            data = stored.encode(record := editing(stored.decode(stored.remove_identifiers(old.marc))))
            if (digest := bare_digest(data)) == old.digest:
                continue
            if old.generated:
                raise RecordError(linking.GENERATED)
        except RecordError as error:
            entry.outcome, entry.reason = Outcome.FAILED, str(error)
        else:
            changed.append((old, entry))
            sources.append((record, data, digest))
    for record_type in {old.record_type for old, _ in changed}:
        numbers = [n for n, (old, _) in enumerate(changed) if old.record_type == record_type]
        for n, new in zip(numbers, prepare_all([sources[n] for n in numbers], plan, record_type), strict=True):
            old, entry = changed[n]
            entry.outcome = Outcome.DELETED if new.deleted and not old.deleted else Outcome.UPDATED
            entry.label, entry.change = new.label, store.Change(new, old.id)
    return entries
