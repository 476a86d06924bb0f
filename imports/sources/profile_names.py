"""A source names its job profiles. It follows one that is renamed, and keeps one from being deleted."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import pre_delete, pre_save
from django.dispatch import receiver

from common.errors import InputError
from imports.profiles.models import Kind, Profile
from imports.sources.models import Source


def _users(profile: Profile) -> QuerySet[Source]:
    return Source.objects.filter(rules__contains=[{"profile": profile.name}])


@receiver(pre_save, sender=Profile)
def follow_renaming(instance: Profile, **_: Any) -> None:
    for old in Profile.objects.filter(pk=instance.pk, kind=Kind.JOB).exclude(name=instance.name):
        for source in _users(old):
            renamed = {"profile": instance.name}
            source.rules = [rule | renamed if rule["profile"] == old.name else rule for rule in source.rules]
            source.save(update_fields=["rules"])


@receiver(pre_delete, sender=Profile)
def refuse_while_used(instance: Profile, **_: Any) -> None:
    if instance.kind == Kind.JOB and (source := _users(instance).first()):
        raise InputError(f"“{instance.name}” cannot be deleted while the source “{source}” uses it.")
