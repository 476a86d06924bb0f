from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.roles import user_of
from jobs.models import Job


def may_change(request: HttpRequest, job: Job) -> bool:
    return user_of(request).role >= job.type.role


def job_to_change(request: HttpRequest, job_id: int) -> Job:
    """A job that the user could have started, and so may cancel or run again."""
    job = get_object_or_404(Job, pk=job_id)
    if not may_change(request, job):
        raise PermissionDenied(f"This needs the {job.type.role.label.lower()} role.")
    return job
