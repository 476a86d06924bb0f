from django import template

from accounts.models import User
from catalog.models import JobWrite
from exports.marc.jobs import ExportMarc
from jobs.models import Job

register = template.Library()


@register.filter
def wrote_records(job: Job) -> bool:
    return JobWrite.objects.filter(job_id=job.pk).exists()


@register.filter
def may_export_marc(user: User) -> bool:
    return user.role >= ExportMarc.role
