"""Taking records out of a set: those that a complete file no longer has, or all of them."""

from django.db.models import QuerySet

from catalog import store
from catalog.edits.editor import Editor
from catalog.edits.log import Entry, Stored
from catalog.edits.models import Outcome
from catalog.edits.pool import prepare_in_pool, process_pool
from catalog.marc import stored
from catalog.models import Record
from catalog.store import lookups
from catalog.store.preparation import content_digest
from catalog.store.relations import RECORDS
from common.bulk import execute, fetch, until_full
from imports.models import Supply
from imports.suppliers.ledger import Ledger
from imports.working_set import Held, WorkingSet

BATCH_SIZE = 4_000
OTHERS_SUPPLY_IT = "The title is still supplied in another record, so only this one’s links and claim were taken away."
# A log entry keeps the copy that it names. One with no slot, such as an ambiguous one, keeps all its records' copies.
# EXCEPT is hashed or sorted, whereas an anti-join could loop over a log of which the planner has no statistics yet.
_LEAVING = """
    CREATE TEMPORARY TABLE leaving_set AS
    SELECT record_id, array_agg(slot) AS slots FROM (
        SELECT record_id, slot FROM imports_supply WHERE record_set_id = %(set)s AND is_current AND live
        EXCEPT SELECT record_id, slot FROM imports_logentry WHERE job_id = %(job)s AND slot IS NOT NULL
        UNION ALL
        SELECT unnest(record_id || candidates), NULL FROM imports_logentry WHERE job_id = %(job)s AND slot IS NULL
    ) AS unnamed
    GROUP BY record_id HAVING every(slot IS NOT NULL) ORDER BY record_id;
    CREATE INDEX ON leaving_set (record_id)
"""
_NEXT = f"""
    SELECT record_id, slots, size FROM leaving_set, LATERAL (
        SELECT octet_length(marc) AS size FROM {RECORDS} AS record WHERE id = record_id AND NOT deleted LIMIT 1
    ) AS record
    WHERE record_id > %s ORDER BY record_id LIMIT %s
"""


def supplied_by(record_set_id: int) -> QuerySet[Record]:
    """The set's members, and the records that were members when they were deleted."""
    supplies = Supply.objects.filter(record_set_id=record_set_id, is_current=True, live=True)
    return Record.objects.filter(id__in=supplies.values("record_id"))


def members(record_set_id: int) -> QuerySet[Record]:
    return supplied_by(record_set_id).filter(deleted=False)


def withdrawal_outcome(held: Held, entry: Entry) -> str:
    """The outcome to log for a withdrawal. Call it after the working set has been given the change."""
    if held.deleted:
        return Outcome.DELETED
    entry.reason = OTHERS_SUPPLY_IT
    entry.subject = Stored(held.id) if held.id else entry.subject
    return Outcome.UPDATED if entry.change else Outcome.UNCHANGED


def withdraw_the_rest(editor: Editor, record_set_id: int, reason: str) -> None:
    """Withdraw the set's copies that the job's log does not have yet. That is also how it resumes."""
    run, after = editor.run, 0
    execute(f"DROP TABLE IF EXISTS pg_temp.leaving_set; {_LEAVING}", {"set": record_set_id, "job": editor.job_id})
    total = run.job.total + fetch("SELECT count(*) FROM leaving_set")[0][0]
    with process_pool() as pool:
        while rows := fetch(_NEXT, [after, BATCH_SIZE], indexed=True):
            rows = until_full(rows, (size for _, _, size in rows), lookups.BATCH_BYTES)
            slots = {record_id: its_slots for record_id, its_slots, _ in rows}
            run.progress(run.job.total, total, "Withdrawing records")
            with editor.step() as step:
                (records := WorkingSet(limit=0)).load(slots)
                ledger = Ledger(records, record_set_id, editor.job_id)
                every = sorted(records.stored(), key=lambda held: held.id)
                results = {held: result for held in every if (result := ledger.withdrawal(held, slots[held.id]))}
                contents = {held: stored.encode(result.record) for held, result in results.items() if result.record}
                changing = {held: data for held, data in contents.items() if content_digest(data) != held.digest}
                sources = [(held.record_type, data) for held, data in changing.items()]
                prepared = dict(zip(changing, prepare_in_pool(pool, sources, store.current_plan()), strict=True))
                entries = []
                for held, result in results.items():
                    change = held.changed_to(prepared[held]) if held in prepared else None
                    ledger.note(held, result, change)
                    held.deleted = bool(change and change.prepared.deleted)
                    entries.append(entry := Entry(held.record_type, "", held.label, reason, change))
                    entry.outcome = withdrawal_outcome(held, entry)
                editor.apply(step, entries)
                ledger.save()
                editor.count(step, withdrawn=len(entries))
                step.checkpoint["withdrawn_to"] = after = max(slots)
    execute("DROP TABLE leaving_set")
