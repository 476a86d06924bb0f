from django import template

from accounts.models import User
from common.text import words
from jobs import kinds
from jobs.handover import HandOverForm
from jobs.models import Job

register = template.Library()

LOSSES = ("withdrawn", "deleted")


@register.filter
def counts_in_brief(job: Job) -> list[tuple[int, str, str]]:
    """A finished job's counts that are not zero, each with its label and the tone of its badge, if any."""
    if not job.is_finished:
        return []
    kind = kinds.of(job)
    # A load's summary counts titles, which says more than its count of rows.
    summary = kind.summary(job) if job.is_completed else {}
    outcomes = {name: count for name, count in job.outcomes.items() if not summary or name in kind.error_outcomes}
    brief = []
    for name, count in (summary | outcomes).items():
        label = (kind.outcome_labels.get(name) or words(name)).lower()
        if count:
            brief.append((count, label, "error" if name in kind.error_outcomes else "warning" * (label in LOSSES)))
    return brief


@register.simple_tag
def hand_over_form(owner: User) -> HandOverForm:
    return HandOverForm(owner)
