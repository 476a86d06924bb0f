"""Earlier and later titles: what an instance's 780 and 785 say of the records that it is linked with."""

from collections.abc import Collection
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef

from catalog import keys, store
from catalog.instances.models import Instance, TitleLink
from catalog.mapping import tidy
from catalog.marc import record as marc
from catalog.marc import stored
from catalog.models import Record
from catalog.sql import TEXTS, texts
from catalog.store import lookups
from common.bulk import copy_rows, execute, fetch

EARLIER, LATER = "preceding_titles", "succeeding_titles"

Title = dict[str, Any]


class Described(NamedTuple):
    title: Title
    is_live: bool


def write_links(instances: list[Instance]) -> None:
    execute("DELETE FROM instances_titlelink WHERE instance_uuid = ANY(%s)", [[each.uuid for each in instances]])
    links = {
        (instance.uuid, UUID(title["uuid"]), name == EARLIER): None
        for instance in instances
        for name in (EARLIER, LATER)
        for title in instance.data.get(name, ())
        if title["uuid"]
    }
    columns = {"instance_uuid": "uuid", "other_uuid": "uuid", "other_is_earlier": "bool"}
    copy_rows(TitleLink._meta.db_table, columns, links)
    note_undone({other for _, other, _ in links})


def note_undone(uuids: Collection[UUID] | Collection[str]) -> None:
    is_undone = Exists(Record.objects.filter(uuid=OuterRef("other_uuid"), undone=True))
    TitleLink.objects.filter(other_uuid__in=uuids).exclude(other_is_undone=is_undone).update(other_is_undone=is_undone)


def linked_with(uuids: Collection[UUID] | Collection[str]) -> set[UUID]:
    """The records that name these as an earlier or later title, or that these name."""
    wanted = texts(map(str, uuids))
    statement = f"""
        SELECT other_uuid FROM instances_titlelink WHERE instance_uuid = ANY({TEXTS}::uuid[])
        UNION SELECT instance_uuid FROM instances_titlelink WHERE other_uuid = ANY({TEXTS}::uuid[])
    """
    return {uuid for (uuid,) in fetch(statement, [wanted, wanted], indexed=True)}


def titles_of(instances: list[Instance]) -> dict[UUID, dict[str, list[Title]]]:
    """Each instance's earlier and later titles: its own, then those of live instances that name it."""
    titles = {each.uuid: {name: list(each.data.get(name, ())) for name in (EARLIER, LATER)} for each in instances}
    links = list(TitleLink.objects.filter(other_uuid__in=titles).order_by("instance_uuid"))
    own = {title["uuid"] for lists in titles.values() for listed in lists.values() for title in listed}
    described = _describe(own - {None} | {str(link.instance_uuid) for link in links})
    for link in links:
        listed, uuid = titles[link.other_uuid][LATER if link.other_is_earlier else EARLIER], str(link.instance_uuid)
        if described[uuid].is_live and all(title["uuid"] != uuid for title in listed):
            listed.append({"uuid": uuid})
    return {
        uuid: {name: [_merged(title, described.get(title["uuid"])) for title in each] for name, each in lists.items()}
        for uuid, lists in titles.items()
    }


def _merged(typed: Title, other: Described | None) -> Title:
    if other is None:
        return typed
    if other.is_live:
        return typed | other.title
    # The text stays, but a $w would point at nothing.
    return other.title | {"control_number": ""} | {name: value for name, value in typed.items() if value}


def _describe(uuids: set[str]) -> dict[str, Described]:
    """What a linking field says of each record that is, or was, in the catalogue."""
    described = {}
    for instance in Instance.objects.filter(uuid__in=uuids):
        numbers = instance.data.get("identifiers", ())
        title = {
            "title": instance.data["title"],
            "issns": [each["value"] for each in numbers if each["type"] == "ISSN"][:1],
            "isbns": [each["value"] for each in numbers if each["type"] == "ISBN"],
            "control_number": instance.hrid,
        }
        # A librarian who deletes an instance means it to be seen nowhere.
        described[str(instance.uuid)] = Described({}, False) if instance.data.get("deleted") else Described(title, True)
    sourced = Record.objects.filter(uuid__in=uuids, generated=False, record_type=keys.BIB)
    for uuid, data, deleted, undone in sourced.values_list("uuid", "marc", "deleted", "undone"):
        if not (undone and str(uuid) in described):  # An instance may take an undone record's place.
            described[str(uuid)] = Described(_describe_marc(stored.decode(bytes(data))), not deleted)
    return described


def _describe_marc(record: marc.Record) -> Title:
    number, agency = ((record.first(tag) or "").strip() for tag in ("001", "003"))
    return {
        "title": tidy(" ".join(record.values("245", "anp"))),
        "issns": record.values("022", "a")[:1],
        "isbns": [value.split()[0] for value in record.values("020", "a") if value.strip()],
        "control_number": f"({agency}){number}" if agency and number else number,
    }


def relink(created: list[store.Change]) -> set[UUID]:
    """Move links from bibs whose import was undone to the same bibs imported again, which have new UUIDs.

    Returns the instances that changed.
    """
    waiting = TitleLink.objects.filter(other_is_undone=True)
    if not created or not (awaited := list(Record.objects.filter(uuid__in=waiting.values("other_uuid"), undone=True))):
        return set()
    gone = {str(each.uuid): each.parsed() for each in awaited}
    specs = (keys.CONTROL_NUMBER, keys.ISSN, keys.ISBN)
    wanted = [spec.key(keys.BIB, value) for record in gone.values() for spec in specs for value in spec.values(record)]
    ids = {each for found in lookups.find_keys(wanted).values() for each in found}
    labels = {each.label for each in awaited}
    candidates = {
        each.uuid: _describe_marc(stored.decode(each.prepared.data))
        for each in created
        if each.record_id in ids or each.prepared.label in labels
    }
    moves = {}
    for uuid, record in gone.items():
        old = _describe_marc(record)
        if len(same := [each for each, new in candidates.items() if _is_same(old, new)]) == 1:
            moves[uuid] = same[0]
    instances = list(Instance.objects.filter(uuid__in=waiting.filter(other_uuid__in=moves).values("instance_uuid")))
    for instance in instances:
        for title in (*instance.data.get(EARLIER, ()), *instance.data.get(LATER, ())):
            title["uuid"] = moves.get(title["uuid"], title["uuid"])
    if instances:
        Instance.objects.bulk_update(instances, ["data"])
        write_links(instances)
    return {instance.uuid for instance in instances}


def _is_same(old: Title, new: Title) -> bool:
    """A bare 001, a title or a standard number is each shared by different works, so two must agree."""
    has_number = bool(old["control_number"]) and old["control_number"] == new["control_number"]
    has_standard_number = bool({*old["issns"], *old["isbns"]} & {*new["issns"], *new["isbns"]})
    has_agency = has_number and old["control_number"].startswith("(")
    return old == new or has_agency or has_number + has_standard_number + (old["title"] == new["title"]) >= 2
