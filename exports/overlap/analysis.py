"""What cancelling a package would lose, given the packages that are kept."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db import models
from django.db.models import QuerySet

from common.bulk import batched
from holdings import coverage
from holdings.coverage import Span
from holdings.effective import EFFECTIVE
from holdings.entries import FULL, Entry, entries, entries_by_id
from holdings.issues import continuous
from holdings.models import Holding, Package
from holdings.ranges import Depth, read_depth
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
        # One selection of articles is no sure stand-in, even for another.
        depths = (*FULL, Depth.ABSTRACTS) if title.abstracts_only else FULL
        if title.is_whole_work:
            if any(entry.depths.intersection(depths) for entry in usable):
                return Finding(title, Verdict.KEPT, usable)
            return Finding(title, Verdict.UNCERTAIN, usable, remark="Only a selection from it is held elsewhere.")
        if spans is None:
            remark = "This package's coverage dates are missing or cannot be understood."
            return Finding(title, Verdict.UNCERTAIN, usable, remark=remark)

        remaining = continuous(part for entry in usable for part in entry.readable(self.today, depths) or ())
        # The days between two of this package's issues hold nothing to lose.
        issues = [part.span for part in title.readable(self.today, title.own_depths) or ()]
        lost = [span for span in coverage.subtract(spans, remaining) if coverage.intersect([span], issues)]
        finding = Finding(title, Verdict.KEPT, usable, lost, coverage.subtract(spans, lost))
        finding.verdict, finding.remark = self._weigh_loss(finding) if lost else self._weigh_future(finding, depths)
        return finding

    def _weigh_loss(self, finding: Finding) -> tuple[Verdict, str]:
        if any(entry.spans(self.today) is None for entry in finding.elsewhere):
            return Verdict.UNCERTAIN, "Another package's coverage dates are missing or cannot be understood."
        if all(map(finding.title.may_be_blank, finding.lost)):
            remark = "This package's dates are less exact than the others', so these days may have had no issue."
            return Verdict.UNCERTAIN, remark
        depths = (*FULL, Depth.SELECTED_ARTICLES)
        in_part = continuous(part for entry in finding.elsewhere for part in entry.readable(self.today, depths) or ())
        if not coverage.subtract(finding.lost, in_part):
            return Verdict.UNCERTAIN, "For these years, other packages have only selected articles."
        if coverage.intersect(finding.lost, in_part):
            return Verdict.PARTLY_LOST, "For some of these years, other packages have selected articles."
        return Verdict.PARTLY_LOST, "" if finding.kept else "Other packages have the title, but none of these years."

    def _weigh_future(self, finding: Finding, depths: Collection[Depth]) -> tuple[Verdict, str]:
        """Nothing that can be read today is lost, but issues that are yet to come may be."""
        coming = [Span(self.today + timedelta(days=1), date.max)]
        ours = coverage.intersect(_extents([finding.title], finding.title.own_depths), coming)
        if lost := coverage.subtract(ours, _extents(finding.elsewhere, depths)):
            return Verdict.UNCERTAIN, f"No other package covers what this one will from {lost[0].first:%Y/%m/%d}."
        if not finding.kept:
            return Verdict.UNCERTAIN, "This package gives nothing of it to read today, so nothing was compared."
        return Verdict.KEPT, ""


def _extents(holdings: list[Entry], depths: Collection[Depth]) -> list[Span]:
    """The days that their ranges name, whatever the embargo."""
    ranges = (each for entry in holdings for each in entry.ranges if each.begin or each.embargo)
    return coverage.merge(each.extent for each in ranges if read_depth(each.depth) in depths)
