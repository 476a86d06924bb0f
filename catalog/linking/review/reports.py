"""The four reports. Each is one query, whose rows stream into a CSV file."""

from collections.abc import Iterator
from datetime import timedelta
from typing import IO, Any, ClassVar, TypedDict

from django.db import connection, transaction
from django.utils import timezone

from accounts.roles import Role
from catalog.headings import HEADING_TYPES, heading_text
from catalog.linking.corrections.rewriting import about_880
from catalog.linking.headings import JURISDICTION, NAMES, BibHeading, kind_of
from catalog.linking.links.usage import IS_SUPERSEDED, flush_usage_index
from catalog.linking.states import LINKED_STATES, State
from catalog.sql import numbers
from catalog.store.relations import RECORDS, SEARCH_ENTRIES
from common.spreadsheet import write_csv, write_query
from jobs.kinds import JobKind
from jobs.run import Run

BATCH_SIZE = 2000
_BIBS = "LATERAL (SELECT bib_id FROM linking_usage WHERE headings @> ARRAY[h.id] OFFSET 0) AS bibs"
_LEFT_BEHIND = f"SELECT h.*, bib_id FROM linking_heading AS h, {_BIBS} WHERE {IS_SUPERSEDED}"
_FREQUENCIES = "SELECT id, count(*) AS bibs FROM (SELECT unnest(headings) AS id FROM linking_usage) AS u GROUP BY id"

Cells = tuple[Any, ...]


class Period(TypedDict, total=False):
    """A number of days, or else ISO dates. A report that has no period gets none of them."""

    days: int
    since: str
    until: str


class Report(JobKind[Period]):
    role = Role.LIBRARIAN
    is_export = True
    outcomes = ("exported",)
    about: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    query: ClassVar[str]
    has_period: ClassVar[bool] = False

    def describe(self, params: Period) -> str:
        return self.label

    def arguments(self, run: Run[Period]) -> dict[str, Any] | None:
        return None

    def cells(self, *row: Any) -> Cells:
        raise NotImplementedError

    def run(self, run: Run[Period]) -> None:
        if run.checkpoint:
            return
        flush_usage_index()
        with run.file(f"{self.name.replace('_', '-')}.csv") as file, transaction.atomic():
            file.rows = self.write(file.out, run)
        with run.step() as step:
            step.count(exported=file.rows)
            step.checkpoint["done"] = True

    def write(self, out: IO[bytes], run: Run[Period]) -> int:
        return write_csv(out, self.columns, self._rows(run))

    def _rows(self, run: Run[Period]) -> Iterator[Cells]:
        with connection.chunked_cursor() as cursor:
            cursor.execute(self.query, self.arguments(run))
            done = 0
            while rows := cursor.fetchmany(BATCH_SIZE):
                yield from (self.cells(*row) for row in rows)
                run.progress(done := done + len(rows))


class ChangedHeadings(Report):
    name = "changed_headings"
    label = "Headings changed"
    about = "Each authority whose heading changed or was deleted, with the old and new forms and the bibs affected."
    has_period = True
    columns = (
        *("Date", "Change", "Old tag", "Old heading", "New tag", "New heading"),
        *("Bibs corrected", "Bibs awaiting review", "Authority UUID", "Job"),
    )
    query = f"""
        SELECT at, old_tag, old_content, new_tag, new_content, bibs_corrected, coalesce(waiting, 0), uuid, c.job_id
        FROM linking_headingchange AS c
        JOIN {RECORDS} AS r ON r.id = c.authority_id
        LEFT JOIN (
            SELECT coalesce(anchor_id, authority_id) AS cause, count(DISTINCT bib_id) AS waiting
            FROM ({_LEFT_BEHIND}) AS b GROUP BY 1
        ) AS behind ON cause = c.authority_id
        WHERE at >= %(start)s
          AND (at AT TIME ZONE %(zone)s)::date BETWEEN %(since)s::date AND %(until)s::date
        ORDER BY c.id
    """

    def describe(self, params: Period) -> str:
        if days := params.get("days"):
            return f"{self.label} in the last {'day' if days == 1 else f'{days:,} days'}"
        ends = [f"{word} {day}" for word, day in (("from", params.get("since")), ("to", params.get("until"))) if day]
        return " ".join([self.label, *ends])

    def arguments(self, run: Run[Period]) -> dict[str, Any]:
        days = run.params.get("days")
        return {
            "start": run.job.created_at - timedelta(days=days) if days else "-infinity",
            "since": run.params.get("since", "-infinity"),
            "until": run.params.get("until", "infinity"),
            "zone": timezone.get_current_timezone_name(),
        }

    def cells(self, *row: Any) -> Cells:
        at, old_tag, old, new_tag, new, corrected, waiting, uuid, job_id = row
        is_same_type = kind_of(old_tag, old) == kind_of(new_tag, new)
        change = "Deleted" if not new_tag else "Changed" if is_same_type else "Changed type"
        when = f"{timezone.localtime(at):%Y-%m-%d %H:%M}"
        headings = old_tag, heading_text(old), new_tag, heading_text(new)
        return when, change, *headings, corrected, waiting, str(uuid), job_id


class BibsNotUpdated(Report):
    name = "bibs_not_updated"
    label = "Bibs that could not be updated"
    about = "Bibs that still have an authority’s old heading, in a field or an 880, each with the reason."
    columns = ("Title", "Bib UUID", "Heading in the bib", "Authority's heading", "Reason")
    query = f"""
        WITH behind AS (
            SELECT b.bib_id, b.id, key, text, CASE WHEN others IS NULL THEN authority_id END AS authority_id,
                   state, reason, '' AS paired_field
            FROM ({_LEFT_BEHIND}) AS b
            LEFT JOIN linking_holdback AS held ON (held.bib_id, held.heading_id) = (b.bib_id, b.id)
            UNION ALL
            SELECT bib_id, id, key, text, authority_id, state, '', paired_field
            FROM linking_holdback JOIN linking_usage USING (bib_id) JOIN linking_heading ON id = heading_id
            WHERE paired_field <> '' AND id = ANY(headings)
        )
        SELECT bib.label, bib.uuid, text, authority.label, state, reason, paired_field
        FROM behind JOIN {RECORDS} AS bib ON bib.id = bib_id
        LEFT JOIN {RECORDS} AS authority ON authority.id = authority_id AND NOT authority.deleted
        WHERE paired_field = '' OR position(convert_to(paired_field, 'UTF8') || '\\x1e'::bytea IN bib.marc) > 0
        ORDER BY key, behind.id, bib_id
    """

    def cells(self, *row: Any) -> Cells:
        title, uuid, text, authorised, state, reason, paired_field = row
        if paired_field:
            reason = about_880(paired_field)
        elif not (reason and state == State.OUT_OF_DATE):
            reason = f"{State(state).label}: awaits review."
        return title, str(uuid), str(BibHeading.of(text)), authorised, reason


class UnlinkedHeadings(Report):
    name = "unlinked_headings"
    label = "Unlinked headings"
    about = "Bib headings with no authority, the most used first: the records most worth fetching."
    columns = ("Bibs", "Heading", "Type", "Thesaurus", "Status")
    # Spellings that differ only in capitals, punctuation or $0 count as one heading. Subdivisions are left out,
    # and so is a corporate name that is counted as a jurisdiction.
    query = f"""
        SELECT sum(bibs)::bigint, max(text COLLATE "C"), max(state)
        FROM ({_FREQUENCIES}) AS used JOIN linking_heading AS h USING (id)
        WHERE state NOT IN ({numbers(LINKED_STATES)}) AND text COLLATE "C" < '18' AND (
            state <> {State.UNLINKED} OR NOT starts_with(key, 'c') OR 'g' || substr(key, 2) NOT IN (
                SELECT key FROM linking_heading WHERE starts_with(text, '{JURISDICTION}{NAMES}')
            )
        )
        GROUP BY key, split_part(text, chr(31), 1) ORDER BY 1 DESC, key, 2
    """

    def cells(self, *row: Any) -> Cells:
        bibs, text, state = row
        heading = BibHeading.of(text)
        return bibs, str(heading), heading.type_label, heading.thesaurus, str(State(state).label)


class UnusedAuthorities(Report):
    name = "unused_authorities"
    label = "Unused authorities"
    about = "Live authorities that no bib links to. Those that the review list suggests for a heading are marked."
    columns = ("Heading", "Type", "Thesaurus", "Authority UUID", "Suggested for a heading")
    query = f"""
        WITH named AS (
            SELECT candidate, bool_or(state IN ({numbers(LINKED_STATES)})) AS is_linked
            FROM ({_FREQUENCIES}) AS used JOIN linking_heading USING (id), unnest(authority_id || others) AS candidate
            GROUP BY candidate
        )
        SELECT label, coalesce((%s::text[])[array_position(%s, heading_type)], ''), thesaurus, uuid,
               CASE WHEN is_linked IS NULL THEN 'No' ELSE 'Yes' END
        FROM {SEARCH_ENTRIES} AS e JOIN {RECORDS} AS r ON r.id = e.record_id
        LEFT JOIN named ON candidate = r.id
        WHERE e.record_type = 'authority' AND NOT e.deleted AND is_linked IS NOT true
        ORDER BY label, r.id
    """

    def write(self, out: IO[bytes], run: Run[Period]) -> int:
        """It may list nearly every authority, so PostgreSQL writes the rows."""
        types = [[*HEADING_TYPES.values()], [*HEADING_TYPES]]
        return write_query(out, self.columns, self.query, types, run.progress)


REPORTS = {kind.name: kind for kind in (ChangedHeadings, BibsNotUpdated, UnlinkedHeadings, UnusedAuthorities)}
