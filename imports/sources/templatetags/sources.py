from typing import Any

from django import template
from django.db.models import QuerySet
from django.utils.html import format_html

from imports.sources import overview
from imports.sources.overview import Standing
from jobs.models import Job

register = template.Library()
register.filter("last_load", overview.last_load_in_words)


@register.filter
def standing_badge(standing: Standing) -> str:
    return format_html('<span class="badge {}">{}</span>', overview.TONES.get(standing, ""), Standing(standing).label)


@register.filter
def what_it_did(job: Job) -> str:
    return overview.in_words(job.kind, job.counts, job.result) if job.is_completed else ""


@register.simple_tag
def sources_of(**lookup: Any) -> QuerySet[Any]:
    return overview.sources().filter(**lookup)


@register.simple_tag
def troubled_sources() -> dict[Standing, int]:
    return {standing: count for standing, count in overview.tally().items() if standing in overview.TROUBLED}
