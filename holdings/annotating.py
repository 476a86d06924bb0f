"""Everything that librarians add. Each function raises the versions of exactly what it changes."""

from collections.abc import Iterable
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

_NEED_DETAILS = [field.name for field in Customisation._meta.fields if field.name != "selected"]


@transaction.atomic
def customise(holding: Holding, **values: Any) -> None:
    """Set fields of LocalData. None hands a value back to the vendor or the package."""
    _lock([holding.pk])
    before = _exported(holding)
    LocalData.objects.update_or_create(holding_id=holding.pk, defaults=values)
    if _exported(holding) != before:
        touch_holdings([holding.pk])


def _lock(ids: Iterable[int]) -> None:
    """Holdings before their local data, and in one order, so that an edit and a tagging cannot deadlock."""
    list(Holding.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True).values_list("pk"))


def _exported(holding: Holding) -> tuple[dict[str, Any], set[str]]:
    """The values in force, and which are set here: without the vendor's details, the rest export as not fetched."""
    unfetched = LocalData.objects.filter(
        holding=holding, holding__package__provider__source__isnull=False, holding__details=None
    )
    local = unfetched.values(*_NEED_DETAILS).first() or {}
    embargo = Holding.objects.values_list(CUSTOM_EMBARGO, flat=True).get(pk=holding.pk)
    values = effective_values(holding) | {"custom_embargo": embargo}
    return values, {name for name, value in local.items() if value is not None}


def _register_tags(names: Iterable[str]) -> list[str]:
    """The tags of these names in their established spelling, with new ones created."""
    typed = list(names)
    Tag.objects.bulk_create([Tag(name=name) for name in typed], ignore_conflicts=True)
    # A shared lock, so that a rename at this moment cannot leave the old name behind, yet two taggings need not wait.
    found = fetch(
        "SELECT name FROM holdings_tag WHERE lower(name) IN (SELECT lower(unnest(%s::text[]))) ORDER BY id FOR SHARE",
        [typed],
    )
    return sorted(name for (name,) in found)


# Tags are kept in code-point order, so that equal sets are equal arrays.
_RETAGGED = """ARRAY(
    SELECT DISTINCT tag COLLATE "C" FROM unnest(tags || %(add)s::text[]) tag
    WHERE tag <> ALL(%(remove)s::text[]) ORDER BY 1
)"""
_AFFECTED = "(NOT tags @> %(add)s::text[] OR tags && %(remove)s::text[])"


def _retagging(ids: Iterable[int], add: Iterable[str], remove: Iterable[str]) -> dict[str, list[Any]]:
    added = _register_tags(add)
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
