"""Filters name tags and access statuses. If they did not follow a rename, a stream would delete all its items."""

from typing import Any

from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.http import QueryDict

from changes.models import Stream
from exports.eholdings.jobs import ExportHoldings
from exports.feeds import saved
from holdings.models import AccessStatusType, Tag
from jobs.models import Schedule

FILTER_KEYS = {Tag: "tag", AccessStatusType: "access_status"}


@receiver(pre_save, sender=Tag)
@receiver(pre_save, sender=AccessStatusType)
def follow_rename(sender: type[Tag | AccessStatusType], instance: Tag | AccessStatusType, **_: Any) -> None:
    old = sender.objects.filter(pk=instance.pk).exclude(name=instance.name).values_list("name", flat=True).first()
    if old is None:
        return
    key = FILTER_KEYS[sender]

    def renamed(filter_: str) -> str:
        query = QueryDict(filter_, mutable=True)
        names = [instance.name if name.strip().lower() == old.lower() else name for name in query.getlist(key)]
        query.setlist(key, names)
        return query.urlencode()

    for stream in Stream.with_internal.filter(filter__contains=f"{key}="):
        Stream.with_internal.filter(pk=stream.pk).update(filter=renamed(stream.filter))
    for schedule in saved.saved_exports():
        kind, params = saved.Export.of(schedule)
        if kind == ExportHoldings.name and f"{key}=" in params.get("search", ""):
            params["search"] = renamed(params["search"])  # It is a part of schedule.params.
            Schedule.objects.filter(pk=schedule.pk).update(params=schedule.params)
