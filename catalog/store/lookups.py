"""Finding and reading records in sets. Deleted records are found, undone creations are not."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from catalog.keys import ANSWERS_WANTED, filed_as
from catalog.marc import stored
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store.preparation import Plan, match_keys
from catalog.store.relations import VERSIONS
from common.bulk import fetch

BATCH_BYTES = 5 * 2**20
# As a subquery, which spares the planner an estimate for each.
_DIGESTS = f"ARRAY(SELECT decode(unnest({TEXTS}), 'hex'))"


class Summary(Struct, gc=False):
    id: int
    record_type: str
    version: int
    digest: bytes
    deleted: bool
    label: str
    job_id: int | None
    generated: bool


def find_keys(keys: Iterable[str], limit: int = 20) -> dict[str, list[int]]:
    """Records that have each key, up to a limit that tames a number which thousands share."""
    wanted = {filed_as(key): key for key in keys}
    found: dict[str, list[int]] = {}
    for filed, record_id in fetch(
        f"""
        SELECT wanted, record_id FROM unnest({TEXTS}) AS wanted, LATERAL (
            SELECT record_id FROM catalog_matchkey WHERE {ANSWERS_WANTED} ORDER BY key, record_id LIMIT %s
        ) AS hits
        """,
        [texts(sorted(wanted)), limit],
        indexed=True,
    ):
        ids = found.setdefault(wanted[filed], [])
        if record_id not in ids:
            ids.append(record_id)
    return found


def find_digests(digests: Iterable[bytes]) -> dict[bytes, list[int]]:
    statement = f"SELECT digest, id FROM catalog_record WHERE digest = ANY({_DIGESTS}) AND NOT undone"
    found: dict[bytes, list[int]] = {}
    for digest, record_id in fetch(statement, [texts(map(bytes.hex, digests))], indexed=True):
        found.setdefault(digest, []).append(record_id)
    return found


def find_uuids(uuids: Iterable[str], column: Literal["uuid", "source_uuid"]) -> dict[str, int]:
    """Record ids by lower-case UUID."""
    statement = f"""
        SELECT {column}::text, id FROM catalog_record
        WHERE {column} = ANY({TEXTS}::uuid[]) AND NOT undone
    """
    return dict(fetch(statement, [texts(uuids)], indexed=True))


def summaries(ids: Iterable[int]) -> dict[int, Summary]:
    statement = f"""
        SELECT {", ".join(Summary.__struct_fields__)} FROM catalog_record
        WHERE id = ANY({NUMBERS}) AND NOT undone
    """
    return {row[0]: Summary(*row) for row in fetch(statement, [numbers(ids)], indexed=True)}


def end_of_batch(after_id: int, most: int) -> int:
    """The last id of a batch that begins after this one: `most` ids on, or fewer where records are large."""
    statement = """
        SELECT min(id) FROM (
            SELECT id, sum(octet_length(marc)) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) AS so_far
            FROM catalog_record WHERE id > %s AND id <= %s
        ) AS sizes WHERE so_far > %s
    """
    [(full_at,)] = fetch(statement, [after_id, after_id + most, BATCH_BYTES], indexed=True)
    return int(full_at or after_id + most)


def contents(ids: Iterable[int]) -> dict[int, bytes]:
    """The current stored bytes."""
    statement = f"SELECT id, marc FROM catalog_record WHERE id = ANY({NUMBERS}) AND NOT undone"
    return dict(fetch(statement, [numbers(ids)], indexed=True))


def keys_of(ids: Iterable[int], plan: Plan) -> dict[int, list[str]]:
    statement = f"SELECT id, record_type, marc FROM catalog_record WHERE id = ANY({NUMBERS}) AND NOT undone"
    return {
        record_id: match_keys(stored.decode(stored.remove_identifiers(data)), record_type, plan)
        for record_id, record_type, data in fetch(statement, [numbers(ids)], indexed=True)
    }


class Version(NamedTuple):
    marc: bytes
    undone: bool
    generated: bool
    record_type: str


def versions(wanted: Collection[tuple[int, int]]) -> dict[tuple[int, int], Version]:
    """Versions by record id and number, whether current or superseded, but not pruned."""
    rows = fetch(
        f"""
        SELECT wanted.id, wanted.version, found.*, (SELECT record_type FROM catalog_record WHERE id = wanted.id)
        FROM unnest({NUMBERS}, {NUMBERS}) AS wanted (id, version), LATERAL (
            SELECT marc, undone, generated FROM catalog_recordversion
            WHERE record_id = wanted.id AND version = wanted.version AND octet_length(marc) > 0
            UNION ALL
            SELECT marc, undone, generated FROM catalog_record
            WHERE id = wanted.id AND version = wanted.version
            LIMIT 1
        ) AS found
        """,
        [numbers(record_id for record_id, _ in wanted), numbers(version for _, version in wanted)],
        indexed=True,
    )
    return {(row[0], row[1]): Version(*row[2:]) for row in rows}


def version_contents(wanted: Iterable[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
    return {pair: version.marc for pair, version in versions(list(wanted)).items()}


class Stamp(Struct, gc=False):
    """A version without its content."""

    number: int
    job_id: int | None
    digest: bytes
    deleted: bool
    undone: bool


def histories(ids: Iterable[int]) -> dict[int, list[Stamp]]:
    """Every version of each record, oldest first."""
    statement = f"""
        SELECT record_id, version, job_id, digest, deleted, undone FROM {VERSIONS} AS versions
        WHERE record_id = ANY({NUMBERS}) ORDER BY record_id, version
    """
    found: dict[int, list[Stamp]] = {}
    for record_id, *stamp in fetch(statement, [numbers(ids)], indexed=True):
        found.setdefault(record_id, []).append(Stamp(*stamp))
    return found


def find_superseded(digests: Iterable[bytes]) -> list[tuple[bytes, int, int | None]]:
    """Each of these digests that a record once had, with that record and the job that wrote its next version."""
    statement = f"""
        SELECT digest, record_id, (
            SELECT job_id FROM {VERSIONS} AS next WHERE record_id = old.record_id AND version = old.version + 1
        )
        FROM catalog_recordversion AS old
        WHERE digest = ANY({_DIGESTS})
          AND NOT undone AND NOT (SELECT undone FROM catalog_record WHERE id = record_id)
    """
    return fetch(statement, [texts(map(bytes.hex, digests))], indexed=True)
