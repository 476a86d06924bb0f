"""Everything that librarians add. Each function raises the versions of exactly what it changes."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Lower
from django.utils import timezone

from common.bulk import execute, fetch
from holdings.effective import CUSTOM_EMBARGO, effective_values
from holdings.models import AccessStatusType, Agreement, AgreementLine, Holding, LocalData, Note, Package, Tag
from holdings.models.holdings import Customisation
from holdings.versions import touch_holdings, touch_packages

Owner = Package | Holding

# Until a vendor's details are fetched, exports write these as “[not fetched]”, unless they are set here.
_NEED_DETAILS = [field.name for field in Customisation._meta.fields if field.name != "selected"]


@transaction.atomic
def customise(holding: Holding, **values: Any) -> None:
    """Set fields of LocalData. None hands a value back to the vendor or the package."""
    _lock([holding.pk])
    before = _exported(holding)
    LocalData.objects.update_or_create(holding_id=holding.pk, defaults=values)
    if _exported(holding) != before:
        touch_holdings([holding.pk])


@transaction.atomic
def customise_many(values_by_holding: Mapping[int, Mapping[str, Any]]) -> None:
    """A bulk `customise`, tags included. It raises every version, so pass only holdings that change."""
    ids = list(values_by_holding)
    tags = _spellings(dict.fromkeys(name for values in values_by_holding.values() for name in values.get("tags") or ()))
    _lock(ids)
    stored = LocalData.objects.in_bulk(ids)
    for pk, values in values_by_holding.items():
        local = stored.setdefault(pk, LocalData(holding_id=pk))
        for name, value in values.items():
            setattr(local, name, sorted({tags[tag] for tag in value or ()}) if name == "tags" else value)
    fields = [field.name for field in LocalData._meta.concrete_fields if not field.primary_key]
    LocalData.objects.bulk_create(
        stored.values(), update_conflicts=True, unique_fields=["holding"], update_fields=fields
    )
    touch_holdings(ids)


def _lock(ids: Iterable[int]) -> None:
    """Lock holdings by id and before their local data, so that an edit and a tagging cannot deadlock."""
    list(Holding.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True).values_list("pk"))


def _exported(holding: Holding) -> tuple[dict[str, Any], set[str]]:
    """All that decides the holding's exported row: the values in force, and which of _NEED_DETAILS are set here."""
    unfetched = LocalData.objects.filter(
        holding=holding, holding__package__provider__source__isnull=False, holding__details=None
    )
    local = unfetched.values(*_NEED_DETAILS).first() or {}
    embargo = Holding.objects.values_list(CUSTOM_EMBARGO, flat=True).get(pk=holding.pk)
    values = effective_values(holding) | {"custom_embargo": embargo}
    return values, {name for name, value in local.items() if value is not None}


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """The established spelling of each of these tags, with new ones created."""
    typed = list(names)
    Tag.objects.bulk_create([Tag(name=name) for name in typed], ignore_conflicts=True)
    # A shared lock, so that a rename at this moment cannot leave the old name behind, yet two taggings need not wait.
    found = fetch(
        """SELECT typed, name FROM holdings_tag tag JOIN unnest(%s::text[]) typed ON lower(name) = lower(typed)
           ORDER BY id FOR SHARE OF tag""",
        [typed],
    )
    return dict(found)


# Tags are kept in code-point order, so that equal sets are equal arrays.
_RETAGGED = """ARRAY(
    SELECT DISTINCT tag COLLATE "C" FROM unnest(tags || %(add)s::text[]) tag
    WHERE tag <> ALL(%(remove)s::text[]) ORDER BY 1
)"""
_AFFECTED = "(NOT tags @> %(add)s::text[] OR tags && %(remove)s::text[])"


def _retagging(ids: Iterable[int], add: Iterable[str], remove: Iterable[str]) -> dict[str, list[Any]]:
    added = sorted(set(_spellings(add).values()))
    lowered = [Lower(Value(name)) for name in remove]
    removed = Tag.objects.alias(lower=Lower("name")).filter(lower__in=lowered).exclude(name__in=added)
    return {"ids": list(ids), "add": added, "remove": list(removed.values_list("name", flat=True))}


@transaction.atomic
def tag_holdings(ids: Iterable[int], *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> int:
    """Add and remove tags, and return how many holdings changed."""
    params = _retagging(ids, add, remove)
    _lock(params["ids"])
    if params["add"]:
        execute(
            """INSERT INTO holdings_localdata (holding_id)
               SELECT id FROM holdings_holding WHERE id = ANY(%(ids)s::int8[]) ON CONFLICT DO NOTHING""",
            params,
        )
    changed = fetch(
        f"""UPDATE holdings_localdata SET tags = {_RETAGGED}
            WHERE holding_id = ANY(%(ids)s::int8[]) AND {_AFFECTED} RETURNING holding_id""",
        params,
    )
    touch_holdings([holding_id for (holding_id,) in changed])
    return len(changed)


@transaction.atomic
def tag_packages(ids: Iterable[int], *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> int:
    """Add and remove tags, and return how many packages changed."""
    return execute(
        f"""UPDATE holdings_package SET tags = {_RETAGGED}, version = version + 1
            WHERE id = ANY(%(ids)s::int8[]) AND {_AFFECTED}""",
        _retagging(ids, add, remove),
    )


def tags_of(owner: Owner) -> list[str]:
    if isinstance(owner, Package):
        return owner.tags
    return LocalData.objects.filter(holding=owner).values_list("tags", flat=True).first() or []


def tag(owner: Owner, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    (tag_packages if isinstance(owner, Package) else tag_holdings)([owner.pk], add=add, remove=remove)


@transaction.atomic
def rename_tag(tag: Tag, name: str | None) -> None:
    """Rename a tag wherever it is used; None deletes it."""
    old = Tag.objects.select_for_update().get(pk=tag.pk).name
    if name == old:
        return
    params = {"add": [name] if name else [], "remove": [old]}
    touch_holdings(LocalData.objects.filter(tags__contains=[old]).values("holding"))
    touch_packages(Package.objects.filter(tags__contains=[old]))
    for table in ("holdings_localdata", "holdings_package"):
        execute(f"UPDATE {table} SET tags = {_RETAGGED} WHERE tags && %(remove)s::text[]", params)
    if name:
        tag.name = name
        tag.save()
    else:
        tag.delete()


@transaction.atomic
def save_access_status(status: AccessStatusType) -> None:
    if AccessStatusType.objects.filter(pk=status.pk).exclude(name=status.name).exists():
        _touch_users_of(status)
    status.save()


@transaction.atomic
def delete_access_status(status: AccessStatusType) -> None:
    _touch_users_of(status)
    status.local_data.update(access_status=None)
    status.packages.update(access_status=None)
    status.delete()


def _touch_users_of(status: AccessStatusType) -> None:
    touch_holdings(status.local_data.values("holding"))
    touch_packages(status.packages.all())


def owned_by(owner: Owner) -> dict[str, Any]:
    """The keyword that attaches a note or an agreement line to its owner."""
    return {"package" if isinstance(owner, Package) else "holding": owner}


def _touch(owner: Owner) -> None:
    if isinstance(owner, Package):
        touch_packages(Package.objects.filter(pk=owner.pk))
    else:
        touch_holdings([owner.pk])
        LocalData.objects.get_or_create(holding_id=owner.pk)


@transaction.atomic
def save_note(note: Note, author: str = "") -> None:
    if note.pk:
        if Note.objects.filter(pk=note.pk, type=note.type, title=note.title, content=note.content).exists():
            return
        note.updated_at = timezone.now()
    note.updated_by = author
    note.save()
    _touch(note.owner)


@transaction.atomic
def save_notes(notes: list[Note], author: str) -> None:
    """Save many new or edited notes. A new one keeps the time that it came with."""
    for note in notes:
        note.updated_by = author
        note.updated_at = timezone.now() if note.pk else note.updated_at
    holdings = {note.holding_id for note in notes if note.holding_id}
    touch_holdings(holdings)
    touch_packages(Package.objects.filter(pk__in={note.package_id for note in notes if note.package_id}))
    LocalData.objects.bulk_create([LocalData(holding_id=pk) for pk in holdings], ignore_conflicts=True)
    fields = ("type", "title", "content", "updated_at", "updated_by")
    # Notes with the same time are listed by descending id, so creating them in reverse keeps the given order.
    Note.objects.bulk_create(notes[::-1], update_conflicts=True, unique_fields=["id"], update_fields=fields)


@transaction.atomic
def delete_note(note: Note) -> None:
    note.delete()
    _touch(note.owner)


@transaction.atomic
def link_agreement(owner: Owner, agreement: Agreement) -> None:
    _, created = AgreementLine.objects.get_or_create(agreement=agreement, **owned_by(owner))
    if created:
        _touch(owner)


@transaction.atomic
def unlink_agreement(owner: Owner, agreement: Agreement) -> None:
    deleted, _ = agreement.lines.filter(**owned_by(owner)).delete()
    if deleted:
        _touch(owner)


@transaction.atomic
def save_agreement(agreement: Agreement) -> None:
    shown = {"name": agreement.name, "status": agreement.status, "start_date": agreement.start_date}
    if Agreement.objects.filter(pk=agreement.pk).exclude(**shown).exists():
        _touch_owners(agreement.lines.all())
    agreement.save()


@transaction.atomic
def delete_agreement(agreement: Agreement) -> None:
    _touch_owners(agreement.lines.all())
    agreement.delete()


def _touch_owners(lines: QuerySet[AgreementLine]) -> None:
    touch_holdings(lines.values("holding"))
    touch_packages(Package.objects.filter(pk__in=lines.values("package")))
