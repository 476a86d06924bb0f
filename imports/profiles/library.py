"""All the profiles there are, stock and saved, and the changes that people make to them."""

from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction
from django.urls import reverse
from django.utils.text import slugify

from accounts import audit
from accounts.models import User
from catalog.edits.rules import refuse_doubtful
from common.errors import InputError
from imports.profiles.models import Kind, Profile
from imports.profiles.specs import ActionSpec, JobSpec, MatchSpec, Pairing
from imports.profiles.stock import STOCK, STOCK_ACTIONS, STOCK_MATCHES

Saved = Pairing | MatchSpec | ActionSpec

SPECS: dict[Kind, type[Saved]] = {Kind.JOB: Pairing, Kind.MATCH: MatchSpec, Kind.ACTION: ActionSpec}
_STOCK: dict[Kind, tuple[Saved, ...]] = {
    Kind.JOB: tuple(
        Pairing(name=job.name, description=job.description, match=job.match.name, action=job.action.name)
        for job in STOCK.values()
    ),
    Kind.MATCH: STOCK_MATCHES,
    Kind.ACTION: STOCK_ACTIONS,
}


@dataclass(frozen=True)
class Entry:
    kind: Kind
    # A saved profile's number, or a stock profile's name as a slug.
    id: str
    spec: Saved

    @property
    def is_stock(self) -> bool:
        return not self.id.isdigit()

    def get_absolute_url(self) -> str:
        return reverse("profiles:detail", args=[self.kind.value, self.id])


def entries(kind: Kind) -> list[Entry]:
    stock = [Entry(kind, slugify(spec.name), spec) for spec in _STOCK[kind]]
    return stock + [
        Entry(kind, str(row.pk), SPECS[kind].model_validate({"name": row.name, **row.definition}))
        for row in Profile.objects.filter(kind=kind).order_by("name")
    ]


def named(kind: Kind, name: str) -> Entry:
    known = entries(kind)
    for entry in known:
        if entry.spec.name.casefold() == name.strip().casefold():
            return entry
    names = ", ".join(entry.spec.name for entry in known)
    raise InputError(f"There is no {kind.label.lower()} named “{name}”. There are: {names}.")


def choices(kind: Kind) -> list[tuple[str, str]]:
    return [(entry.spec.name, entry.spec.name) for entry in entries(kind)]


def job_spec(name: str) -> JobSpec:
    """A job profile with its two parts as they are now."""
    job = named(Kind.JOB, name).spec
    assert isinstance(job, Pairing)
    return pair(job.match, job.action).model_copy(update=job.model_dump(exclude={"match", "action"}))


def pair(match_name: str, action_name: str) -> JobSpec:
    """A job profile for one import, which is not saved."""
    match, action = named(Kind.MATCH, match_name).spec, named(Kind.ACTION, action_name).spec
    return JobSpec.model_validate({"name": f"{match.name}; {action.name}", "match": match, "action": action})


def used_by(entry: Entry) -> list[Entry]:
    """The job profiles that name this one."""
    return [job for job in entries(Kind.JOB) if getattr(job.spec, entry.kind.value, None) == entry.spec.name]


@transaction.atomic
def save(kind: Kind, spec: Saved, user: User | None, replacing: Entry | None = None) -> Entry:
    _lock(replacing)
    for other in entries(kind):
        if other.spec.name.casefold() == spec.name.casefold() and (not replacing or other.id != replacing.id):
            raise InputError(f"Another {kind.label.lower()} is named “{other.spec.name}”.")
    if isinstance(spec, ActionSpec):
        refuse_doubtful(spec.rules)
    definition: dict[str, Any] = spec.model_dump(mode="json", exclude={"name"})
    if isinstance(spec, Pairing):
        for part in (Kind.MATCH, Kind.ACTION):
            definition[part.value] = named(part, definition[part.value]).spec.name
    row = Profile(pk=int(replacing.id) if replacing else None, kind=kind, name=spec.name, definition=definition)
    row.save()
    for job in Profile.objects.filter(pk__in=[job.id for job in used_by(replacing)] if replacing else []):
        job.definition[kind.value] = spec.name
        job.save()
    was = replacing.spec.model_dump(mode="json") if replacing else None
    changes = audit.changes_between(was, spec.model_dump(mode="json")) if was else []
    audit.record(user, f"{'Changed' if replacing else 'Added'} {kind.label.lower()}", spec.name, changes)
    return named(kind, spec.name)


@transaction.atomic
def delete(entry: Entry, user: User | None) -> None:
    _lock(entry)
    if jobs := used_by(entry):
        names = ", ".join(job.spec.name for job in jobs)
        raise InputError(f"“{entry.spec.name}” cannot be deleted while these job profiles use it: {names}.")
    Profile.objects.filter(pk=entry.id).delete()
    audit.record(user, f"Deleted {entry.kind.label.lower()}", entry.spec.name)


def _lock(changing: Entry | None) -> None:
    """One change at a time, since job profiles refer to the others by name."""
    if changing and changing.is_stock:
        raise InputError("A stock profile cannot be changed. Make a copy, and change that.")
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {Profile._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    if changing and changing not in entries(changing.kind):
        raise InputError("Someone else has just changed this profile. Open it again.")
