"""What cancelling a package would lose, given the packages that are kept."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from django.db import models
from django.db.models import QuerySet

from common.bulk import batched
from holdings import coverage
from holdings.coverage import Span
from holdings.effective import EFFECTIVE
from holdings.entries import Entry, entries, entries_by_id
from holdings.models import Holding, Package
from holdings.titles import same_titles

BATCH = 500


class Verdict(models.TextChoices):
    LOST = "lost", "Lost entirely"
    PARTLY_LOST = "partly_lost", "Some years lost"
    UNCERTAIN = "uncertain", "To check"
    KEPT = "kept", "Kept in full"


@dataclass(slots=True)
class Finding:
    title: Entry
    verdict: Verdict
    # Where the title would still be.
    elsewhere: list[Entry]
    lost: list[Span] = field(default_factory=list)
    kept: list[Span] = field(default_factory=list)
    remark: str = ""


def selected(holdings: QuerySet[Holding]) -> QuerySet[Holding]:
    """Only what the library has can be lost, or make up for a loss."""
    return holdings.alias(is_selected=EFFECTIVE["selected"]).filter(withdrawn=False, is_selected=True)


class Overlap:
    def __init__(self, package: Package, kept: Sequence[Package], today: date) -> None:
        """With no `kept` packages, every other package is kept."""
        self.package = package
        self.today = today
        others = Holding.objects.filter(package__in=kept) if kept else Holding.objects.all()
        self.others = selected(others.exclude(package=package))

    def findings(self) -> Iterator[list[Finding]]:
        """Batches of findings for the whole package, in title order."""
        ids = selected(self.package.holdings.all()).order_by("sort_title", "id").values_list("pk", flat=True)
        for batch in batched(ids.iterator(chunk_size=BATCH), BATCH):
            yield self.findings_for(batch)

    def findings_for(self, ids: Sequence[int]) -> list[Finding]:
        titles = entries_by_id(ids)
        matches = same_titles(titles, self.others)
        namesakes = defaultdict(list)
        if unmatched := [title.sort_title for title in titles if not matches[title.pk]]:
            for entry in entries(self.others.filter(sort_title__in=unmatched).order_by("pk")):
                namesakes[entry.sort_title].append(entry)
        return [self._judge(title, matches[title.pk], namesakes[title.sort_title]) for title in titles]

    def _judge(self, title: Entry, matches: list[Entry], namesakes: list[Entry]) -> Finding:
        spans = None if title.is_whole_work else title.spans(self.today)
        usable = [entry for entry in matches if title.abstracts_only or not entry.abstracts_only]
        if not usable:
            # Two titles with different identifiers differ, whatever they are called.
            if doubtful := [entry for entry in namesakes if not (entry.match_keys and title.match_keys)]:
                remark = "The name is the same, but there is no ISSN or ISBN to confirm it."
                return Finding(title, Verdict.UNCERTAIN, doubtful, spans or [], remark=remark)
            remark = "Only abstracts are held elsewhere." if matches else ""
            return Finding(title, Verdict.LOST, [], spans or [], remark=remark)
        if title.is_whole_work:
            return Finding(title, Verdict.KEPT, usable)
        if spans is None:
            remark = "This package's coverage dates are missing or cannot be understood."
            return Finding(title, Verdict.UNCERTAIN, usable, remark=remark)

        theirs = [entry.spans(self.today) for entry in usable]
        remaining = coverage.merge(span for other in theirs for span in other or ())
        lost, kept = coverage.subtract(spans, remaining), coverage.intersect(spans, remaining)
        if not lost:
            return Finding(title, Verdict.KEPT, usable, kept=kept)
        if None in theirs:
            remark = "Another package's coverage dates are missing or cannot be understood."
            return Finding(title, Verdict.UNCERTAIN, usable, lost, kept, remark)
        if all(map(title.may_be_blank, lost)):
            remark = "This package's dates are less exact than the others', so these days may have had no issue."
            return Finding(title, Verdict.UNCERTAIN, usable, lost, kept, remark)
        remark = "" if kept else "Other packages have the title, but none of these years."
        return Finding(title, Verdict.PARTLY_LOST, usable, lost, kept, remark)
