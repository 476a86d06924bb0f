from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from imports.sources import overview
from imports.sources.models import Arrival, Digest, State
from jobs import notices

DIGEST_HOUR = 7


def tell_owner(arrival: Arrival) -> None:
    source = arrival.source
    what = "is held" if arrival.state == State.HELD else "could not be loaded"
    body = (
        f"{arrival}, from the source “{source}”, {what}:\n\n{arrival.problem}\n\n"
        f"The source's later files wait behind it.\n\n{settings.PUBLIC_URL}{source.get_absolute_url()}\n"
    )
    notices.mail(source.schedule.owner, f"A file {what}: {source}", body)


def set_digest(user: User, *, wanted: bool) -> None:
    if wanted:
        Digest.objects.get_or_create(user=user)
    else:
        Digest.objects.filter(user=user).delete()


def send_digests(now: datetime | None = None) -> None:
    now = now or timezone.now()
    morning = timezone.localtime(now).replace(hour=DIGEST_HOUR, minute=0, second=0, microsecond=0)
    if now < morning:
        return
    with transaction.atomic():
        due = Digest.objects.filter(sent_at__lt=morning).select_related("user")
        for digest in due.select_for_update(skip_locked=True, of=["self"]):
            if notices.mail(digest.user, f"Sources on {morning:%Y-%m-%d}", _digest(digest.sent_at)):
                digest.sent_at = now
                digest.save()


def _digest(since: datetime) -> str:
    troubled = [
        f"{source} is {source.standing}. {source.reason}".rstrip()
        for source in overview.sources().filter(standing__in=overview.TROUBLED)
    ]
    arrivals = Arrival.objects.filter(state=State.LOADED, job__ended_at__gt=since).order_by("source__name", "pk")
    loaded = [
        f"{source}, {name}: {overview.in_words(kind, counts, result)}"
        for source, name, kind, counts, result in arrivals.values_list(
            "source__name", "name", "job__kind", "job__counts", "job__result"
        )
    ]
    sections = {"Needs attention": troubled, f"Loaded since {timezone.localtime(since):%Y-%m-%d %H:%M}": loaded}
    text = "".join(
        f"{title}\n" + "".join(f"- {x}\n" for x in lines or ["Nothing"]) + "\n" for title, lines in sections.items()
    )
    return f"{text}{settings.PUBLIC_URL}{reverse('sources:list')}\n"
