"""What an import reads and writes: the catalogue, or for a dry run a layer of drafts over it."""

from collections.abc import Collection, Sequence
from typing import Any

from catalog import store
from catalog.linking.corrections.incoming import find_originals
from catalog.linking.links.store_extension import heading_by_heading
from catalog.linking.rehearsal import rehearse
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import Change, lookups
from catalog.store.lookups import Summary
from common.bulk import copy_rows, execute, fetch
from imports.criteria import DIGEST, ENTITY_UUID, LASTING_MARKS, SOURCE_UUID, UUID_MARKS, digest_key, uuid_keys

_DRAFT_COLUMNS = {
    "job_id": "int8",
    "record_id": "int8",
    "version": "int4",
    "record_type": "text",
    "marc": "bytea",
    "digest": "bytea",
    "deleted": "bool",
    "label": "text",
}

# The records that have a digest, and those that had it until an import, which has not been undone, replaced it.
_WITH_CONTENT = f"""
    WITH wanted AS (SELECT ARRAY(SELECT decode(substr(unnest({TEXTS}), 2), 'hex')) AS digests),
    holders AS (
        SELECT digest, array_agg(id ORDER BY id) AS ids FROM catalog_record
        WHERE digest = ANY((SELECT digests FROM wanted)::bytea[]) AND NOT undone GROUP BY digest
    ),
    replaced AS MATERIALIZED (
        SELECT digest, record_id, coalesce(
            (SELECT job_id FROM catalog_recordversion WHERE (record_id, version) = (old.record_id, old.version + 1)),
            (SELECT job_id FROM catalog_record WHERE (id, version) = (old.record_id, old.version + 1))
        ) AS by_job
        FROM catalog_recordversion AS old
        WHERE digest = ANY((SELECT digests FROM wanted)::bytea[])
          AND NOT undone AND NOT (SELECT undone FROM catalog_record WHERE id = record_id)
    )
    SELECT '{DIGEST}' || encode(digest, 'hex'), unnest(ids[:%s]) FROM holders
    UNION ALL
    SELECT '{DIGEST}' || encode(digest, 'hex'), unnest((array_agg(DISTINCT record_id))[:%s]) FROM replaced
    WHERE (SELECT kind FROM jobs_job WHERE id = by_job) = 'import_marc'
      AND by_job NOT IN (SELECT (params ->> 'job')::bigint FROM jobs_job WHERE kind = 'undo_import')
    GROUP BY digest
"""


def _with_content(digests: list[str], limit: int) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    if digests:
        for key, record_id in fetch(_WITH_CONTENT, [texts(digests), limit, limit], indexed=True):
            found.setdefault(key, []).append(record_id)
        for digest, originals in find_originals(bytes.fromhex(key[1:]) for key in digests).items():
            found.setdefault(digest_key(digest), []).extend(originals[:limit])
    return found


class Catalogue:
    def __init__(self, job_id: int) -> None:
        self.job_id = job_id

    def lock(self) -> None:
        """Held from matching to commit, so that two imports cannot both find a record missing."""
        store.lock_catalog()

    def find(self, keys: Collection[str], limit: int) -> dict[str, list[int]]:
        """The ids of records that have each key. Ask before the transaction writes any."""
        by_mark: dict[str, list[str]] = {DIGEST: [], SOURCE_UUID: [], ENTITY_UUID: []}
        indexed: list[str] = []
        for key in keys:
            by_mark.get(key[0], indexed).append(key)
        found = lookups.find_keys(indexed, limit) if indexed else {}
        found |= _with_content(by_mark[DIGEST], limit)
        for mark in UUID_MARKS:
            if uuids := [key[1:] for key in by_mark[mark]]:
                ids = lookups.find_uuids(uuids, "uuid" if mark == ENTITY_UUID else "source_uuid")
                found |= {mark + uuid: [record_id] for uuid, record_id in ids.items()}
        return found

    def summaries(self, ids: Collection[int]) -> dict[int, Summary]:
        return lookups.summaries(ids)

    def contents(self, ids: Collection[int]) -> dict[int, bytes]:
        return lookups.contents(ids)

    def keys_of(self, ids: Collection[int]) -> dict[int, list[str]]:
        return lookups.keys_of(ids, store.current_plan())

    def write(self, changes: Sequence[Change]) -> None:
        for run in heading_by_heading(changes):
            store.write(run, self.job_id)


class Rehearsal(Catalogue):
    """The catalogue as it would be after the batches so far."""

    def lock(self) -> None:
        """Drafts are this job's alone."""

    def find(self, keys: Collection[str], limit: int) -> dict[str, list[int]]:
        found = super().find(keys, limit)
        drafted = self._drafts({record_id for ids in found.values() for record_id in ids})
        for key, ids in found.items():
            if key[0] not in LASTING_MARKS:
                found[key] = [record_id for record_id in ids if record_id not in drafted]
        statement = f"""
            SELECT wanted, record_id FROM unnest({TEXTS}) AS wanted, LATERAL (
                SELECT record_id FROM imports_draftkey WHERE job_id = %s AND key BETWEEN wanted AND wanted
                ORDER BY job_id DESC, key DESC, record_id DESC LIMIT %s
            ) AS hits
        """
        for key, record_id in fetch(statement, [texts(keys), self.job_id, limit], indexed=True):
            found.setdefault(key, []).append(record_id)
        return found

    def summaries(self, ids: Collection[int]) -> dict[int, Summary]:
        return super().summaries(ids) | self._drafts(ids)

    def contents(self, ids: Collection[int]) -> dict[int, bytes]:
        return super().contents(ids) | dict(self._latest("record_id, marc", ids))

    def write(self, changes: Sequence[Change]) -> None:
        """Number the changes as the catalogue would, but with negative ids for new records."""
        existing = {change.target for change in changes if isinstance(change.target, int)}
        heads = {record_id: (each.version, each.digest) for record_id, each in self.summaries(existing).items()}
        [(lowest_id,)] = fetch(
            "SELECT least(min(record_id), 0) FROM imports_draft WHERE job_id = %s", [self.job_id], indexed=True
        )
        keys = []
        for change in changes:
            if (target := change.target) is None:
                change.record_id = lowest_id = lowest_id - 1
                keys += [(self.job_id, key, lowest_id) for key in uuid_keys(change.prepared)]
            else:
                change.record_id = target if isinstance(target, int) else target.record_id
            version, digest = heads.get(change.record_id, (0, b""))
            change.changed = digest != change.prepared.digest
            change.version = version + change.changed
            heads[change.record_id] = change.version, change.prepared.digest
        changed = [change for change in changes if change.changed]
        latest = {change.record_id: change.prepared for change in changed}
        keys += [(self.job_id, key, record_id) for record_id in latest for key in latest[record_id].keys]
        digests = {(change.record_id, change.prepared.digest) for change in changed} - self._drafted_digests(existing)
        keys += [(self.job_id, digest_key(digest), record_id) for record_id, digest in digests]
        for run in heading_by_heading(changed):
            rehearse(self.job_id, {change.record_id: change.prepared for change in run})
        execute(
            "DELETE FROM imports_draftkey WHERE job_id = %s AND record_id = ANY(%s) AND strpos(%s, left(key, 1)) = 0",
            [self.job_id, list(existing & latest.keys()), LASTING_MARKS],
        )
        copy_rows("imports_draftkey", {"job_id": "int8", "key": "text", "record_id": "int8"}, keys)
        copy_rows("imports_draft", _DRAFT_COLUMNS, map(self._draft_row, changed))

    def _drafted_digests(self, ids: Collection[int]) -> set[tuple[int, bytes]]:
        statement = f"""
            SELECT wanted, digest FROM unnest({NUMBERS}) AS wanted, LATERAL (
                SELECT DISTINCT digest FROM imports_draft WHERE job_id = %s AND record_id = wanted
            ) AS drafted
        """
        return set(fetch(statement, [numbers(ids), self.job_id], indexed=True))

    def _draft_row(self, change: Change) -> tuple[object, ...]:
        new = change.prepared
        return (
            *(self.job_id, change.record_id, change.version, new.record_type),
            *(new.data, new.digest, new.deleted, new.label),
        )

    def _drafts(self, ids: Collection[int]) -> dict[int, Summary]:
        rows = self._latest("record_id, record_type, version, digest, deleted, label, job_id", ids)
        return {row[0]: Summary(*row) for row in rows}

    def _latest(self, columns: str, ids: Collection[int]) -> list[tuple[Any, ...]]:
        statement = f"""
            SELECT latest.* FROM unnest({NUMBERS}) AS wanted, LATERAL (
                SELECT {columns} FROM imports_draft WHERE job_id = %s AND record_id = wanted
                ORDER BY version DESC LIMIT 1
            ) AS latest
        """
        return fetch(statement, [numbers(ids), self.job_id], indexed=True)
