"""The year's result, in Markdown."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.year.scenario import Year
from jobs.models import Job


def paragraphs(year: Year, failure: str) -> Iterator[str]:
    plan, faults, model = year.plan, year.faults, year.model
    jobs = Counter(Job.objects.values_list("kind", flat=True))
    yield f"Seed {plan.seed}: {plan.weeks} weeks, {plan.lists} title lists and {plan.suppliers} suppliers of MARC."
    yield f"Work: {_listed(year.done + year.outlets.done)}."
    yield f"{jobs.total():,} jobs: {_listed(jobs)}."
    rows = [f"| {name} | {count} | {faults.by_kind[name]} |" for name, count in faults.planned.most_common()]
    yield "\n".join(["| Fault | Planned | Hit running work |", "| --- | ---: | ---: |", *rows])
    yield f"Running when they hit: {_listed(faults.by_work)}."
    yield f"Errors after which a librarian tried again: {_listed(year.library.retried)}."
    bibs, authorities = model.bib_records(with_suppressed=True), model.authorities
    yield (
        f"FAILED: {failure}"
        if failure
        else f"Passed: after {faults.by_kind.total()} faults, no differences in {year.comparisons} comparisons. "
        f"At the end, {len(bibs):,} bibs, {len(authorities):,} authorities, {len(model.holdings()):,} holdings "
        "and every consumer's copy equal the model's."
    )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.most_common()) or "none"
