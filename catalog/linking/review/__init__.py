"""The review list: which headings are in it, how they are shown, and acting on those chosen."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from accounts import audit
from accounts.models import User
from catalog import store
from catalog.folding import folded_words
from catalog.headings import HEADING_TYPES
from catalog.linking import links
from catalog.linking.corrections.propagation import make_due
from catalog.linking.headings import located_headings
from catalog.linking.headings.parts import headings_of, parts_of
from catalog.linking.headings.traits import is_obsolete
from catalog.linking.links import usage
from catalog.linking.models import DueHeading, Heading
from catalog.linking.review import decisions, journal
from catalog.linking.states import State
from catalog.models import Record
from common import paging
from jobs.models import Job
from jobs.submit import submit

DECIDED = "decided"
DECIDED_AT_ONCE = 1000
DECISIONS = {"accept": "Accepted", "reject": "Rejected", "forget": "Forgot the decision on"}
ADVICE = {
    State.OUT_OF_DATE: "The link stands, but these bibs still have an older or variant form of the heading.",
    State.TYPE_CHANGED: "The authority is now another type of heading. Correcting the bibs changes the field's tag.",
    State.SPLIT: "The authority was split. Accept a successor for all of these bibs, or tick some and give them one.",
    State.DELETED: "The authority was deleted or is obsolete, and has no one successor of the same type.",
    State.WRONG_IDENTIFIER: "The $0 names another record: with other text, of another thesaurus, or not yet here.",
    State.SEVERAL: "More than one authority has, or had, this text.",
    State.FORMER: "An authority once had this heading.",
    State.SEE_FROM: "An authority has this text as a see-from reference.",
    State.UNDIFFERENTIATED: "The authority stands for several people, or only refers to other headings.",
    State.BARE_NAME: "With no dates or qualifier, this could be someone else of the same name.",
    State.WRONG_USE: "By its 008/14-16, the authority is not to be used in this kind of field.",
}


class Row(NamedTuple):
    heading: Heading
    candidates: list[Record]
    # The deleted authority that it was linked to.
    predecessor: Record | None
    # How many have it, and the title of one.
    bibs: int
    title: str
    is_being_corrected: bool

    @property
    def bibs_label(self) -> str:
        return f"{usage.COUNT_UP_TO:,}+" if self.bibs > usage.COUNT_UP_TO else f"{self.bibs:,}"

    @property
    def advice(self) -> str:
        return "" if self.is_being_corrected else ADVICE.get(State(self.heading.state), "")

    @property
    def is_linked(self) -> bool:
        return bool(self.heading.link.linked_to)

    @property
    def status(self) -> str:
        return "Being corrected" if self.is_being_corrected else State(self.heading.state).label

    @property
    def tone(self) -> str:
        if self.is_being_corrected:
            return "info"
        return {State.UNLINKED: "", State.LINKED: "success"}.get(State(self.heading.state), "warning")


class Filtered(TypedDict):
    """One decision for all the headings that a filter of the list picks."""

    decision: str
    show: str
    q: str
    correct: bool


class Outcome(NamedTuple):
    decided: int
    skipped: int
    # The job that corrects the bibs, if any need it.
    job: Job | None


def with_progress() -> QuerySet[Heading]:
    """The headings to pass to `rows_of`."""
    due = DueHeading.objects.filter(heading_id=OuterRef("id"))
    return Heading.objects.annotate(due_in=Subquery(due.values("job_id")[:1]))


def selected(show: str = "", q: str = "") -> tuple[QuerySet[Heading], tuple[str, ...]]:
    """The headings that a filter picks, in use or not, and their order."""
    headings = with_progress()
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
    # A decision outlasts its bibs, since it holds for any that come later.
    listed = headings if show == DECIDED else usage.in_use(headings)
    with usage.by_index():
        page: paging.Page[Any] = paging.paginate(listed, order, cursors, size)
    # The count trusts `dormant`, which is nearly always right. Checking each heading's bibs would be slow.
    page.rows, page.counter = rows_of(page.rows), lambda: paging.count(headings)
    return page


def rows_of(headings: Iterable[Any], *, counted: bool = True) -> list[Row]:
    headings = list(headings)
    ids = {each for heading in headings for each in (*heading.link.candidates, heading.anchor_id) if each}
    records = Record.objects.select_related("entry").defer("entry__words").in_bulk(ids)
    counts = usage.bib_counts(heading.id for heading in headings) if counted else {}
    deleted = {
        record_id: record for record_id, record in records.items() if record.deleted or is_obsolete(record.parsed())
    }
    return [
        Row(
            each,
            [records[n] for n in each.link.candidates],
            deleted.get(each.anchor_id),
            *counts.get(each.id, (0, "")),
            is_being_corrected=bool(each.due_in) and each.state == State.OUT_OF_DATE,
        )
        for each in headings
    ]


def rows_of_bib(bib: Record) -> list[tuple[str, Row, list[Row]]]:
    """Its headings in their order: each one's tag, its row, and the rows of its parts that have an authority."""
    record, found = bib.parsed(), []
    stored = with_progress().filter(id__in=headings_of(record))
    rows = {row.heading.id: row for row in rows_of(stored, counted=False)}
    for position, (key, text) in located_headings(record).items():
        if key in rows:
            parts = [part for part in parts_of(*record.fields[position], text) if part.id in rows]
            parts = [part for part in parts if rows[part.id].heading.state]
            # An unlinked field shows the link of its other form: a jurisdiction, or a title without its article.
            if parts and parts[0].is_whole and not rows[key].heading.state:
                key = parts.pop(0).id
            found.append((record.fields[position][0], rows[key], [rows[part.id] for part in parts]))
    return found


@transaction.atomic
def decide(asked: Mapping[str, Any], user: User) -> Outcome:
    """Act on a valid `DecisionForm`. A whole filter's headings are left to a job."""
    decision = asked["decision"]
    action = f"{DECISIONS[decision]} heading links"
    if asked["everything"] or asked["bibs"]:
        if asked["everything"]:
            job = submit("review_headings", {name: asked[name] for name in ("decision", "show", "q", "correct")}, user)
        else:
            params = {"heading": str(asked["headings"][0]), "authority": asked["authority"], "bibs": asked["bibs"]}
            job = submit("divide_heading", params, user)
        audit.record(user, action, job.description)
        return Outcome(0, 0, job)
    choices = dict.fromkeys(asked["headings"], asked["authority"])
    correcting = None
    store.lock_for_page()
    with journal.carried_out_by(lambda: correcting.pk if correcting else None):
        done = apply_decision(decision, choices)
        outdated = [key for key, entry in done.items() if entry.link.state == State.OUT_OF_DATE]
        if decision == "accept" and asked["correct"] and outdated:
            bibs = sum(count for count, _ in usage.bib_counts(outdated).values())
            params = {"headings": [str(key) for key in outdated], "is_small": bibs <= usage.COUNT_UP_TO}
            correcting = submit("correct_headings", params, user)
            make_due(outdated, correcting.pk)  # The job does this too, but the next page must show it at once.
    if done:
        shown = "; ".join(str(entry.heading) for entry in list(done.values())[:10])
        audit.record(user, action, shown if len(done) <= 10 else f"{shown}; and {len(done) - 10:,} more")
    return Outcome(len(done), len(choices) - len(done), correcting)


def decide_page(asked: Filtered, after: str | None, job_id: int) -> tuple[Outcome, str | None]:
    """For a job: decide on some of the headings that a filter picks. Also returns the `after` of the next page."""
    headings = usage.in_use(selected(asked["show"], asked["q"])[0]).values("id")
    # Page by id. A decision changes a heading's place in the list's order, so it could be met twice.
    with usage.by_index():
        page = paging.paginate(headings, ["id"], {"after": after}, DECIDED_AT_ONCE)
    with journal.carried_out_by(lambda: job_id):
        done = apply_decision(asked["decision"], dict.fromkeys(row["id"] for row in page))
    if asked["decision"] == "accept" and asked["correct"]:
        make_due(done, job_id)
    return Outcome(len(done), len(page) - len(done), None), page.after


def heading_texts(ids: Iterable[int | str]) -> list[str]:
    return [*map(str, Heading.objects.filter(id__in=ids))]


def apply_decision(decision: str, choices: Mapping[int, int | None]) -> links.Entries:
    if decision == "accept":
        return decisions.accept(choices)
    return decisions.reject(choices) if decision == "reject" else decisions.forget(choices)
