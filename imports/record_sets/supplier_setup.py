"""How a supplier is set up, read from and written to its record set, profiles and sources."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from common.errors import InputError
from imports.models import MAX_NAME, RecordSet
from imports.profiles import library, stock
from imports.profiles.editors import ActionEditor, MatchEditor, Values
from imports.profiles.library import Entry
from imports.profiles.models import Kind
from imports.profiles.specs import ActionSpec, JobSpec, MatchSpec, Pairing
from imports.record_sets.listing import loads_of
from imports.record_sets.supplier_form import OWN_MATCH, SOURCE_FIELDS, SupplierEditor
from imports.sources.forms import SourceForm
from imports.sources.models import Source
from jobs.forms import WhenForm

PARTS = (Kind.MATCH, Kind.ACTION)
SUFFIX = " (supplier)"


@dataclass(frozen=True)
class Setup:
    # None for a new supplier.
    record_set: RecordSet | None = None
    # The job profile that loads into the set. One that an import made has none until it is set up.
    job: Entry | None = None

    @classmethod
    def of(cls, record_set: RecordSet) -> "Setup":
        name = record_set.name.lower()
        jobs = [each for each in library.entries(Kind.JOB) if getattr(each.spec, "record_set", "").lower() == name]
        return cls(record_set, min(jobs, key=lambda each: each.spec.name.lower() != name, default=None))

    @cached_property
    def spec(self) -> JobSpec:
        return library.job_spec(self.job.spec.name) if self.job else stock.STOCK[stock.DEFAULT]

    @property
    def sources(self) -> QuerySet[Source]:
        if not self.record_set:
            return Source.objects.none()
        return Source.objects.filter(record_set__iexact=self.record_set.name)

    def is_own(self, part: library.Saved | JobSpec) -> bool:
        """Whether that profile was made for this supplier."""
        return bool(self.job and self.record_set and part.name.lower() in map(str.lower, _names(self.record_set.name)))

    def editor(self) -> SupplierEditor:
        match, action = self.spec.match, self.spec.action
        own_match = MatchEditor.values_of(match.model_dump() if self.is_own(match) else {})
        values = own_match | ActionEditor.values_of(action.model_dump()) | WhenForm.initial_for("0 6 * * *")
        return SupplierEditor(
            values=values
            | {
                "name": self.record_set and self.record_set.name,
                "description": self.spec.description if self.job else "",
                "match": OWN_MATCH if self.is_own(match) else match.name,
                "complete": self.spec.complete,
            }
        )

    @transaction.atomic
    def save(self, editor: SupplierEditor, user: User) -> RecordSet | None:
        """None if something is wrong, which the editor then shows."""
        if not (parts := editor.parts()):
            return None
        given = editor.form.cleaned_data
        record_set = self.record_set or _new_set(given["name"], user)
        match, action = self._keep(Kind.MATCH, parts[0], user), self._keep(Kind.ACTION, parts[1], user)
        job = Pairing(
            name=self.job.spec.name if self.job else _free_name(Kind.JOB, record_set.name),
            description=given["description"],
            match=match,
            action=action,
            record_set=record_set.name,
            complete=given["complete"],
        )
        library.save(Kind.JOB, job, user, self.job)
        self._drop_unused_parts(user)
        if job.complete != self.spec.complete:
            self.sources.filter(kind=Source.Kind.MARC, rules__contains=[{"profile": job.name}]).update(
                complete=job.complete
            )
        if given["url"] and self.may_add_source(user) and not _add_source(editor.form, job, user):
            transaction.set_rollback(True)
            return None
        return record_set

    def may_add_source(self, user: User) -> bool:
        return user.is_admin and not self.sources.exists()

    def _keep(self, kind: Kind, spec: MatchSpec | ActionSpec, user: User) -> str:
        """The name of a profile that does what `spec` says. One that others may share is copied, never changed."""
        present = library.named(kind, getattr(self.spec, kind.value).name)
        for each in library.entries(kind):
            if each.spec == spec or ((each.is_stock or each == present) and _content(each.spec) == _content(spec)):
                return each.spec.name
        own = present if self.is_own(present.spec) and not present.is_stock else None
        name = own.spec.name if own else _free_name(kind, spec.name)
        return library.save(kind, spec.model_copy(update={"name": name}), user, own).spec.name

    def _drop_unused_parts(self, user: User) -> None:
        for kind in PARTS:
            former = library.named(kind, getattr(self.spec, kind.value).name)
            if self.is_own(former.spec) and not former.is_stock and not library.used_by(former):
                library.delete(former, user)

    @property
    def is_unused(self) -> bool:
        return not (self.record_set is None or loads_of(self.record_set).exists() or self.sources.exists())

    @transaction.atomic
    def delete(self, user: User) -> None:
        if not (self.record_set and self.is_unused):
            raise InputError("A supplier that has loads or a source cannot be deleted. Withdraw its records instead.")
        audit.record(user, "Deleted supplier", self.record_set)
        if self.job and self.is_own(self.spec):
            library.delete(self.job, user)
            self._drop_unused_parts(user)
        self.record_set.delete()


def _names(supplier: str) -> tuple[str, str]:
    """What its profiles are called: the second if another profile has the first."""
    return supplier, supplier[: MAX_NAME - len(SUFFIX)] + SUFFIX


def _free_name(kind: Kind, supplier: str) -> str:
    is_taken = any(each.spec.name.casefold() == supplier.casefold() for each in library.entries(kind))
    return _names(supplier)[is_taken]


def _content(spec: library.Saved) -> Values:
    return spec.model_dump(exclude={"name", "description"})


def _new_set(name: str, user: User) -> RecordSet:
    record_set, is_new = RecordSet.objects.named(name).get_or_create(defaults={"name": name})
    if not is_new:
        raise InputError(f"There is already a supplier named “{record_set}”. Open it, and choose Edit.")
    audit.record(user, "Added supplier", record_set)
    return record_set


def _add_source(form: forms.Form, job: Pairing, user: User) -> bool:
    """Returns False if the source is invalid, with its errors copied to the supplier's form."""
    given: dict[str, Any] = {name: form.cleaned_data[name] for name in (*SOURCE_FIELDS, "pattern", "cron")}
    loads = {"name": job.record_set, "profile": job.name, "record_set": job.record_set, "complete": job.complete}
    source = SourceForm.with_changes(given | loads, None, user)
    if source.is_valid():
        source.save()
    for name, errors in source.errors.items():
        form.add_error(name if name in given else "url", list(errors))
    return source.is_valid()
