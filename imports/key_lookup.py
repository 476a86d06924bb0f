"""The stored records that have each of an import's keys."""

from collections.abc import Collection

from catalog import linking
from catalog.edits.models import Edit
from catalog.store import lookups
from imports.criteria import DIGEST, ENTITY_UUID, SOURCE_UUID, UUID_MARKS, digest_key


def find(keys: Collection[str], limit: int) -> dict[str, list[int]]:
    by_mark: dict[str, list[str]] = {DIGEST: [], SOURCE_UUID: [], ENTITY_UUID: []}
    indexed: list[str] = []
    for key in keys:
        by_mark.get(key[0], indexed).append(key)
    found = lookups.find_keys(indexed, limit) if indexed else {}
    if digests := [bytes.fromhex(key[1:]) for key in by_mark[DIGEST]]:
        for holders in (lookups.find_digests(digests), _former_holders(digests), linking.find_originals(digests)):
            for digest, ids in holders.items():
                found.setdefault(digest_key(digest), []).extend(sorted(ids)[:limit])
    for mark in UUID_MARKS:
        if uuids := [key[1:] for key in by_mark[mark]]:
            ids_by_uuid = lookups.find_uuids(uuids, "uuid" if mark == ENTITY_UUID else "source_uuid")
            found |= {mark + uuid: [record_id] for uuid, record_id in ids_by_uuid.items()}
    return found


def _former_holders(digests: list[bytes]) -> dict[bytes, list[int]]:
    """The records that had this content until a job, which has not been undone, changed it."""
    superseded = lookups.find_superseded(digests)
    jobs = Edit.objects.filter(pk__in={job_id for _, _, job_id in superseded})
    standing = set(jobs.filter(nature=Edit.Nature.CHANGE, undone_by=None).values_list("pk", flat=True))
    found: dict[bytes, list[int]] = {}
    for digest, record_id in dict.fromkeys(each[:2] for each in superseded if each[2] in standing):
        found.setdefault(digest, []).append(record_id)
    return found
