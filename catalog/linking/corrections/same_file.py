"""Bibs that an import stores with, or after, a change to their authority follow it as if they had come first."""

from collections.abc import Collection

from django.db import transaction
from msgspec.structs import replace

from catalog import store
from catalog.headings import HEADING_TAGS, SEE_ALSO, heading_key
from catalog.linking import links
from catalog.linking.links.authorities import FORMER, Authority, Index, Variant, described
from catalog.linking.links.facts import authority_facts
from catalog.linking.links.usage import begins_with, filed_under
from catalog.linking.models import DueHeading, HeadingChange
from catalog.linking.states import UNLINKED, Link, State
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.sql import NUMBERS, numbers
from catalog.store.relations import JOB_WRITES, VERSIONS
from common import bulk
from common.bulk import fetch

# The headings of a job's bibs that point to an authority which it changed, or begin with the old heading of one.
_CONCERNED = f"""
    WITH own AS (SELECT id, authority_id, old_key FROM linking_headingchange WHERE job_id = %(job)s),
    changes AS MATERIALIZED (
        SELECT authority_id, old_key FROM own
        UNION ALL SELECT authority_id, key FROM own JOIN linking_form USING (authority_id) WHERE change_id = own.id
    )
    (
        SELECT id FROM changes, LATERAL (
            {filed_under("old_key", begins_with("holder.key", "old_key"))}
            UNION ALL SELECT id FROM linking_heading WHERE authority_id = changes.authority_id
        ) AS near
        EXCEPT SELECT heading_id FROM linking_dueheading WHERE job_id = %(job)s
    )
    INTERSECT SELECT unnest(headings) FROM linking_usage
    WHERE bib_id IN (SELECT record_id FROM {JOB_WRITES} AS writes WHERE job_id = %(job)s)
"""
# What each version that a job wrote took the place of, which is null for a creation.
_REPLACED = f"""
    SELECT record_id, before FROM (
        SELECT record_id, version, job_id, lag(marc) OVER (PARTITION BY record_id ORDER BY version) AS before
        FROM {VERSIONS} AS versions WHERE record_id = ANY({NUMBERS})
    ) AS steps
    WHERE job_id = %s ORDER BY record_id, version
"""


@transaction.atomic
def make_same_file_due(job_id: int, write_identifiers: bool) -> None:
    """Link each heading as it would have been before the job's changes, and then let the link follow them."""
    store.lock_catalog()
    changes = HeadingChange.objects.filter(job_id=job_id)
    for ids in bulk.batched([key for (key,) in bulk.fetch(_CONCERNED, {"job": job_id})], links.BATCH_SIZE):
        undecided = {
            # A heading may be linked only because the job has passed its text to another authority.
            key: entry._replace(link=UNLINKED) if entry.link.state == State.LINKED else entry
            for key, entry in links.load(ids).items()
            if _is_open(entry.link)
        }
        index = links.index_for(undecided)
        changed = set(changes.filter(authority_id__in=index.authorities).values_list("authority_id", flat=True))
        _rewind(index, job_id)
        late = {key: each for key, each in links.resolved(undecided, index).items() if each.link.linked_to in changed}
        links.save(late, index)
        links.refresh(late, lambda: job_id, changed)
        if write_identifiers:
            _add_identifiers([key for key in late if not late[key].heading.identifiers], job_id)


def _is_open(link: Link) -> bool:
    """Whether the heading may be linked anew: nobody has decided on it, and it is not awaiting review."""
    return not (link.decided_kind or link.rejected or (link.anchor_id and not link.linked_to))


def _rewind(index: Index, job_id: int) -> None:
    """Give the authorities that the job wrote the headings and references which it replaced, and no others."""
    earlier = _earlier_versions(index, job_id)
    for variants in index.variants.values():
        variants[:] = [each for each in variants if each.id not in earlier or each.tag[0] == FORMER]
    for authority_id, records in earlier.items():
        fields = [field for record in records for field in record.fields if field[0] in HEADING_TAGS]
        fields += [form for record in records for form in authority_facts(record).forms]
        # An authority that has one key twice would be its own rival.
        for (key, tag), content in {(heading_key(*field), field[0]): field[1] for field in fields}.items():
            if tag[0] != SEE_ALSO:
                index.variants.setdefault(key, []).append(Variant(authority_id, tag, content))
        if records:
            index.authorities[authority_id] = _as_it_was(authority_id, records)


def _earlier_versions(index: Index, job_id: int) -> dict[int, list[Record]]:
    """Each authority's last live version before the job, and versions with a heading that the job later replaced."""
    found: dict[int, list[Record]] = {}
    ids = numbers(index.authorities)
    for authority_id, data in fetch(_REPLACED, [ids, job_id], indexed=True):
        is_first = authority_id not in found
        records, now = found.setdefault(authority_id, []), index.authorities[authority_id]
        if data:
            tag, content = authority_facts(record := stored.decode(data))[0]
            if tag and (is_first or (tag, content) != (now.tag, now.content)):
                records.append(record)
    return found


def _as_it_was(authority_id: int, records: list[Record]) -> Authority:
    versions = [described(authority_id, record) for record in records]
    return replace(versions[0], doubtful=any(each.doubtful for each in versions))


def _add_identifiers(heading_ids: Collection[int], job_id: int) -> None:
    """Add the $0s of headings that were still unlinked when their bibs were stored."""
    due = DueHeading.objects.filter(job_id=job_id, heading_id__in=heading_ids)
    causes = dict(due.values_list("heading_id", "cause_id"))
    entries = links.load(causes)
    due.delete()
    links.make_due(entries, links.index_for(entries), job_id, causes, decided=False, identify=True)
