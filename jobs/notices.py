import logging

from django.conf import settings
from django.core.mail import send_mail

from accounts.models import User
from jobs.models import Job, Status

logger = logging.getLogger(__name__)


def mail(user: User | None, subject: str, body: str) -> bool:
    """False if the mail server did not take it."""
    try:
        if user and user.is_active and user.email:
            send_mail(" ".join(subject.split()), body, None, [user.email])
    except (OSError, ValueError) as error:  # ValueError is a malformed address, as single sign-on may supply.
        logger.warning("“%s” could not be mailed: %s", subject, error)
        return False
    return True


def mail_if_failed(job: Job) -> None:
    """Nobody watches a scheduled job, so its owner is told when it fails."""
    if job.status == Status.FAILED and job.by_scheduler:
        name = " ".join(str(job.schedule or job.description).split())
        body = f"{job}, “{name}”, failed:\n\n{job.error}\n\n{settings.PUBLIC_URL}{job.get_absolute_url()}\n"
        mail(job.created_by, f"Scheduled job failed: {name}", body)
