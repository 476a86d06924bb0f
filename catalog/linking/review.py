"""The review list: which headings are in it, how they are shown, and acting on those chosen."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit
from accounts.models import User
from catalog.folding import folded_words
from catalog.headings import HEADING_TYPES
from catalog.linking import decisions, links, usage
from catalog.linking.headings import located_headings
from catalog.linking.models import Heading
from catalog.linking.states import State
from catalog.models import Record
from common import paging
from jobs.models import Job
from jobs.submit import submit

DECIDED = "decided"
DECISIONS = {"accept": "Accepted", "reject": "Rejected", "forget": "Forgot the decision on"}
ADVICE = {
    State.OUT_OF_DATE: "The link stands, but these bibs still have an older or variant form of the heading.",
    State.TYPE_CHANGED: "The authority is now another type of heading. Correcting the bibs changes the field's tag.",
    State.SPLIT: "The authority was split. Accept a successor for all of these bibs, or tick some and give them one.",
    State.DELETED: "The authority was deleted, and has no one successor of the same type.",
    State.WRONG_IDENTIFIER: "The $0 names an authority that never had this text, or is of another thesaurus.",
    State.SEVERAL: "More than one authority has, or had, this text.",
    State.FORMER: "An authority once had this heading.",
    State.SEE_FROM: "An authority has this text as a see-from reference.",
    State.UNDIFFERENTIATED: "The authority stands for several people, or only refers to other headings.",
    State.BARE_NAME: "With no dates or qualifier, this could be someone else of the same name.",
}


class Row(NamedTuple):
    heading: Heading
    candidates: list[Record]
    # The deleted authority that it was linked to.
    predecessor: Record | None
    bibs: int

    @property
    def bibs_label(self) -> str:
        return f"{usage.COUNT_UP_TO:,}+" if self.bibs > usage.COUNT_UP_TO else f"{self.bibs:,}"

    @property
    def advice(self) -> str:
        return ADVICE.get(State(self.heading.state), "")

    @property
    def is_linked(self) -> bool:
        return bool(self.heading.link.linked_to)

    @property
    def tone(self) -> str:
        return {State.UNLINKED: "", State.LINKED: "success"}.get(State(self.heading.state), "warning")


class Outcome(NamedTuple):
    decided: int
    skipped: int
    # The job that corrects the bibs, if any need it.
    job: Job | None


def selected(show: str = "", q: str = "") -> tuple[QuerySet[Heading], tuple[str, ...]]:
    """The headings that a filter picks, in use or not, and their order."""
    headings = Heading.objects.all()
    if words := folded_words(q):
        starts = Q()
        for letter in HEADING_TYPES:
            starts |= Q(key__startswith=letter + words)
        headings = headings.filter(starts)
    if show == DECIDED:
        return headings.filter(Q(decided_kind__gt="") | Q(rejected__isnull=False)), ("key", "id")
    headings = headings.filter(state__gt=State.LINKED, dormant=False)
    return headings.filter(state=State[show.upper()]) if show else headings, ("state", "key", "id")


def page_of(show: str, q: str, cursors: Mapping[str, Any], size: int = paging.PAGE_SIZE) -> paging.Page[Any]:
    headings, order = selected(show, q)
    with usage.by_index():
        page: paging.Page[Any] = paging.paginate(usage.in_use(headings), order, cursors, size)
    # Looking for every heading's bibs just to count would be slow, and few that are not dormant have none.
    page.rows, page.counter = rows_of(page.rows), lambda: paging.count(headings)
    return page


def rows_of(headings: Iterable[Heading], *, counted: bool = True) -> list[Row]:
    headings = list(headings)
    ids = {each for heading in headings for each in (*heading.link.candidates, heading.anchor_id) if each}
    records = Record.objects.select_related("entry").defer("marc", "entry__words").in_bulk(ids)
    counts = usage.bib_counts(heading.id for heading in headings) if counted else {}
    deleted = {record_id: record for record_id, record in records.items() if record.deleted}
    return [
        Row(each, [records[n] for n in each.link.candidates], deleted.get(each.anchor_id), counts.get(each.id, 0))
        for each in headings
    ]


def rows_of_bib(bib: Record) -> list[tuple[str, Row]]:
    """Its headings in their order, each with its field's tag."""
    record = bib.parsed()
    located = located_headings(record)
    stored = Heading.objects.filter(id__in=[key for key, _ in located.values()])
    rows = {row.heading.id: row for row in rows_of(stored, counted=False)}
    return [(record.fields[position][0], rows[key]) for position, (key, _) in located.items() if key in rows]


@transaction.atomic
def decide(asked: Mapping[str, Any], user: User) -> Outcome:
    """Act on a valid `DecisionForm`. A whole filter's headings are left to a job."""
    decision = asked["decision"]
    action = f"{DECISIONS[decision]} heading links"
    if asked["everything"]:
        job = submit("review_headings", {name: asked[name] for name in ("decision", "show", "q", "correct")}, user)
        audit.record(user, action, job.description)
        return Outcome(0, 0, job)
    if asked["bibs"]:
        params = {"heading": str(asked["headings"][0]), "authority": asked["authority"], "bibs": asked["bibs"]}
        job = submit("divide_heading", params, user)
        audit.record(user, action, job.description)
        return Outcome(0, 0, job)
    choices = dict.fromkeys(asked["headings"], asked["authority"])
    done = apply_decision(decision, choices)
    if done:
        shown = "; ".join(str(entry.heading) for entry in list(done.values())[:10])
        audit.record(user, action, shown if len(done) <= 10 else f"{shown}; and {len(done) - 10:,} more")
    outdated = [str(key) for key, entry in done.items() if entry.link.state == State.OUT_OF_DATE]
    needs_job = decision == "accept" and asked["correct"] and outdated
    correcting = submit("correct_headings", {"headings": outdated}, user) if needs_job else None
    return Outcome(len(done), len(choices) - len(done), correcting)


def apply_decision(decision: str, choices: Mapping[int, int | None]) -> links.Entries:
    if decision == "accept":
        return decisions.accept(choices)
    return decisions.reject(choices) if decision == "reject" else decisions.forget(choices)
