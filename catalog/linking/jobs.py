from collections import Counter
from typing import Any, ClassVar

from django.db.models import F, Max, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from accounts.models import User
from accounts.roles import Role
from catalog import store
from catalog.keys import BIB
from catalog.linking import links, review
from catalog.linking.corrections import propagation
from catalog.linking.headings import headings_of
from catalog.linking.links import usage
from catalog.linking.links.store_extension import note_usage
from catalog.linking.models import DueBib, Heading
from catalog.linking.review import decisions
from catalog.linking.review.forms import SHOW
from catalog.linking.review.reports import REPORTS
from catalog.linking.states import State
from catalog.models import JobWrite, Record
from catalog.store import lookups
from common.errors import InputError
from common.paging import paginate
from jobs.kinds import JobKind, Params, register, registry
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit

BATCH_SIZE = 1000

for _report in REPORTS.values():
    register(_report)


@register
class Relink(JobKind):
    """Reads every bib's headings again and resolves each one. It alters no record and keeps every decision."""

    name = "relink"
    label = "Relink"
    outcomes = ("linked", "to_review", "unlinked")

    def describe(self, params: Params) -> str:
        return "Link the headings of every bib"

    def exclusive_key(self, params: Params) -> str:
        return self.name

    def run(self, run: Run) -> None:
        last_id = Record.objects.aggregate(last=Max("id", default=0))["last"]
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
                with usage.by_index():
                    states = list(usage.in_use(Heading.objects.filter(id__in=ids)).values_list("state", flat=True))
                names: dict[int, str] = {State.UNLINKED: "unlinked", State.LINKED: "linked"}
                step.count(**Counter(names.get(state, "to_review") for state in states))
                step.checkpoint |= {"heading": page.after, "seen": step.checkpoint.get("seen", 0) + len(ids)}


class CorrectingJob(JobKind):
    """A job that corrects bibs after a librarian's decision."""

    role = Role.LIBRARIAN
    outcomes: ClassVar[tuple[str, ...]] = ("corrected", "not_corrected")
    error_outcomes: ClassVar[tuple[str, ...]] = ("not_corrected",)
    detail_template = "linking/job.html"

    def clean_up(self, job: Job) -> None:
        propagation.finish(job.pk)

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {"latest_undo": undos_of(job).last(), "has_written": JobWrite.objects.filter(job_id=job.pk).exists()}

    def correct_bibs(self, run: Run, total: int) -> None:
        while total and (after := run.checkpoint.get("bib", 0)) is not None:
            run.progress(run.checkpoint.get("seen", 0), total, "Correcting bibs")
            with run.step() as step:
                store.lock_catalog()
                page = propagation.read_page(run.job.pk, after)
                found = propagation.corrections(page)
                propagation.note_results(page, found)
                store.write([store.Change(each.prepared, each.bib_id) for each in found if each.prepared], run.job.pk)
                held = sum(bool(each.reason) for each in found)
                counts = {"corrected": len(found) - held, "not_corrected": held}
                if "corrected" in self.outcomes:
                    step.count(**counts)
                else:
                    step.result |= {name: run.job.result.get(name, 0) + count for name, count in counts.items()}
                step.checkpoint |= {"bib": page.last_id, "seen": step.checkpoint.get("seen", 0) + page.seen}


@register
class CorrectHeadings(CorrectingJob):
    """Its `headings` are ids, as text. With none, they were made due as it was submitted."""

    name = "correct_headings"
    label = "Heading correction"

    def is_large(self, params: Params) -> bool:
        return not params.get("is_small")

    def describe(self, params: Params) -> str:
        count = len(params["headings"])
        if not count:
            return "Correct the bibs of a restored authority"
        return f"Correct {count:,} {'heading in its' if count == 1 else 'headings in their'} bibs"

    def parameters(self, params: Params) -> Params:
        return {"Headings": "; ".join(map(str, Heading.objects.filter(id__in=params["headings"][:50])))}

    def run(self, run: Run) -> None:
        if not run.checkpoint:
            with run.step() as step:
                store.lock_catalog()
                decisions.make_due(links.load(map(int, run.params["headings"])), run.job.pk)
                step.checkpoint["bib"] = 0
        self.correct_bibs(run, propagation.gather(run.job.pk))


@register
class DivideHeading(CorrectingJob):
    """Gives some of a heading's bibs to one authority, as after a split."""

    name = "divide_heading"
    label = "Heading division"

    def is_large(self, params: Params) -> bool:
        return False

    def describe(self, params: Params) -> str:
        count, authority = len(params["bibs"]), Record.objects.get(id=params["authority"])
        return f"Give {count:,} bib{pluralize(count)} the heading “{authority.label}”"

    def parameters(self, params: Params) -> Params:
        return {"Old heading": str(Heading.objects.get(id=params["heading"]))}

    def run(self, run: Run) -> None:
        bibs = set(run.params["bibs"])
        if not run.checkpoint:
            with run.step() as step:
                decisions.divide(int(run.params["heading"]), run.params["authority"], run.job.pk)
                DueBib.objects.bulk_create(DueBib(job_id=run.job.pk, bib_id=bib_id) for bib_id in bibs)
                step.checkpoint["bib"] = 0
        self.correct_bibs(run, len(bibs))


@register
class ReviewHeadings(CorrectingJob):
    """One decision for every heading that a filter of the review list picks."""

    name = "review_headings"
    label = "Heading review"
    outcomes = ("decided", "skipped")
    error_outcomes = ()

    def describe(self, params: Params) -> str:
        beginning = f", beginning with “{params['q']}”" if params["q"] else ""
        return f"{params['decision'].title()} all headings under “{SHOW[params['show']]}”{beginning}"

    def parameters(self, params: Params) -> Params:
        return {"Correct the bibs": "Yes" if params["correct"] and params["decision"] == "accept" else "No"}

    def run(self, run: Run) -> None:
        decision = run.params["decision"]
        headings = usage.in_use(review.selected(run.params["show"], run.params["q"])[0]).values("id")
        while run.checkpoint.get("heading", "") is not None:
            run.progress(run.job.total, stage="Deciding")
            with run.step() as step:
                # By id, since a decision moves a heading in the list's own order and it would come round again.
                with usage.by_index():
                    page = paginate(headings, ["id"], {"after": step.checkpoint.get("heading")}, BATCH_SIZE)
                done = review.apply_decision(decision, dict.fromkeys(row["id"] for row in page))
                if decision == "accept" and run.params["correct"]:
                    decisions.make_due(done, run.job.pk)
                step.count(decided=len(done), skipped=len(page) - len(done))
                step.checkpoint["heading"] = page.after
        self.correct_bibs(run, propagation.gather(run.job.pk))


@register
class UndoCorrections(JobKind):
    """Gives back what a correcting job's bibs had. The decision stands, so their headings are out of date again."""

    name = "undo_corrections"
    label = "Undo of heading corrections"
    role = Role.LIBRARIAN
    outcomes = ("restored", "skipped")
    detail_template = "linking/undo_job.html"

    def describe(self, params: Params) -> str:
        return f"Put back the bibs that job {params['job']} corrected"

    def exclusive_key(self, params: Params) -> str:
        return f"undo {params['job']}"

    def run(self, run: Run) -> None:
        batches = JobWrite.objects.filter(job_id=run.params["job"]).order_by("id")
        while batch := batches.filter(id__gt=run.checkpoint.get("batch", 0)).first():
            run.progress(run.job.total, stage="Restoring bibs")
            with run.step() as step:
                store.lock_catalog()
                untouched = Record.objects.filter(id__in=batch.record_ids, job_id=run.params["job"])
                earlier = dict(untouched.values_list("id", F("version") - 1))
                store.revert(earlier, run.job.pk)
                step.count(restored=len(earlier), skipped=len(batch.record_ids) - len(earlier))
                step.checkpoint["batch"] = batch.pk


def undos_of(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(kind=UndoCorrections.name, params__job=job.pk).order_by("pk")


def start_undo(job: Job, user: User) -> Job:
    if not isinstance(registry.get(job.kind), CorrectingJob):
        raise InputError(f"{job} did not correct headings after a decision.")
    if not job.is_finished:
        raise InputError(f"{job} is still running. Cancel it, or wait for it to end.")
    return submit(UndoCorrections, {"job": job.pk}, user)
