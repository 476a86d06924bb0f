"""A saved search stays while a stream or a schedule depends on it."""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.http import QueryDict

from catalog.search.models import SavedSearch
from changes.models import Stream
from common.errors import InputError
from jobs.models import Schedule


@receiver(pre_delete, sender=SavedSearch)
def refuse_while_used(instance: SavedSearch, **_: Any) -> None:
    key = str(instance.pk)
    schedules = Schedule.objects.filter(params__contains={"search": {"saved": key}})
    candidates = Stream.with_internal.filter(filter__contains="saved=")
    streams = [each for each in candidates if QueryDict(each.filter).get("saved") == key]
    if users := [*schedules, *streams]:
        raise InputError(f"“{users[0]}” chooses its records by this search. Delete that first.")
