from collections import Counter

from django.db.models import Max

from catalog import store
from catalog.keys import AUTHORITY, BIB
from catalog.linking import links
from catalog.linking.headings.parts import headings_of
from catalog.linking.links import usage
from catalog.linking.links.facts import authority_facts, note_facts
from catalog.linking.links.store_extension import note_usage
from catalog.linking.models import Heading
from catalog.linking.review.reports import REPORTS
from catalog.linking.states import State
from catalog.models import Record
from catalog.store import lookups
from common.paging import paginate
from jobs.kinds import JobKind, Params, register
from jobs.run import Run

BATCH_SIZE = 1000

for _report in REPORTS.values():
    register(_report)


@register
class Relink(JobKind):
    """Reads every record again and resolves each heading. It alters no record and keeps every decision."""

    name = "relink"
    label = "Relink"
    outcomes = ("linked", "to_review", "unlinked")
    write_queue = store.WRITE_QUEUE

    def describe(self, params: Params) -> str:
        return "Link the headings of every bib"

    def run(self, run: Run) -> None:
        last_id = Record.objects.aggregate(last=Max("id", default=0))["last"]
        while (after := run.checkpoint.get("authority", 0)) < last_id:
            run.progress(after, last_id, "Reading authorities")
            with run.step() as step:
                store.lock_catalog()
                end = step.checkpoint["authority"] = lookups.end_of_batch(after, BATCH_SIZE)
                records = Record.objects.existing().filter(record_type=AUTHORITY, id__range=(after + 1, end))
                facts = {record.id: authority_facts(record.parsed()) for record in records.only("marc")}
                note_facts(facts, list(facts))
        while (after := run.checkpoint.get("bib", 0)) < last_id:
            run.progress(after, last_id, "Reading bibs")
            with run.step() as step:
                store.lock_catalog()
                end = step.checkpoint["bib"] = lookups.end_of_batch(after, BATCH_SIZE)
                bibs = Record.objects.live().filter(record_type=BIB, id__range=(after + 1, end))
                headings = {bib.id: headings_of(bib.parsed()) for bib in bibs.only("marc")}
                note_usage(headings, list(headings))
        total = Heading.objects.count()
        while run.checkpoint.get("heading", "") is not None:
            run.progress(run.checkpoint.get("seen", 0), total, "Linking headings")
            with run.step() as step:
                store.lock_catalog()
                page = paginate(
                    Heading.objects.values("id"), ["id"], {"after": step.checkpoint.get("heading")}, BATCH_SIZE
                )
                ids = [row["id"] for row in page]
                links.refresh(ids)
                # Few libraries load records for subdivisions, so one that has none is not counted.
                counted = Heading.objects.filter(id__in=ids).exclude(state=State.UNLINKED, text__startswith="18")
                with usage.by_index():
                    states = list(usage.in_use(counted).values_list("state", flat=True))
                names: dict[int, str] = {State.UNLINKED: "unlinked", State.LINKED: "linked"}
                step.count(**Counter(names.get(state, "to_review") for state in states))
                step.checkpoint |= {"heading": page.after, "seen": step.checkpoint.get("seen", 0) + len(ids)}
