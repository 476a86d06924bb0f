import logging

from django.conf import settings
from django.core.mail import send_mail

from jobs.models import Job, Status

logger = logging.getLogger(__name__)


def mail_if_failed(job: Job) -> None:
    """Nobody watches a scheduled job, so its owner is told when it fails."""
    owner = job.created_by
    if not (job.status == Status.FAILED and job.by_scheduler and owner and owner.is_active and owner.email):
        return
    name = " ".join(str(job.schedule or job.description).split())
    body = f"{job}, “{name}”, failed:\n\n{job.error}\n\n{settings.PUBLIC_URL}{job.get_absolute_url()}\n"
    try:
        send_mail(f"Scheduled job failed: {name}", body, None, [owner.email])
    except OSError as error:
        logger.warning("The failure could not be mailed: %s", error)
