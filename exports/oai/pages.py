"""Reading a feed's entries in the order of their stamps, by keyset, and writing them as headers or records."""

from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from catalog.marc import stored
from catalog.sql import NUMBERS, numbers
from common.bulk import execute, fetch
from common.errors import InputError
from exports.oai import contents
from exports.oai.arguments import Position
from exports.oai.formats import FORMATS
from exports.oai.models import WHOLE_FEED, Feed
from jobs.run import JobError

_AFTER = """
    SELECT item_id, stamp, version, deleted FROM oai_entry
    WHERE feed_id = %s AND spec = %s AND (stamp, item_id) > (%s, %s) AND stamp <= %s
    ORDER BY stamp, item_id LIMIT %s
"""
_SPECS = f"""
    SELECT id, spec FROM unnest({NUMBERS}) AS id,
    LATERAL (
        SELECT spec FROM oai_entry
        WHERE feed_id = %s AND item_id = id AND spec <> '{WHOLE_FEED}' AND NOT deleted ORDER BY spec OFFSET 0
    ) AS sets
"""

# An entry's item_id, stamp, version and deleted.
Row = tuple[int, datetime, int, bool]


class OutdatedError(Exception):
    """A record has changed since its entry was stamped. It may since have been suppressed, or have left the feed."""


class Page(NamedTuple):
    xml: list[bytes]
    end: Position
    is_last: bool


def datestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def identifier_prefix(feed: Feed) -> str:
    return f"oai:{feed.namespace}:"


def row_of(feed: Feed, identifier: str) -> Row | None:
    prefix = identifier_prefix(feed)
    item_id = identifier.startswith(prefix) and contents.items_of(feed).id_of(identifier.removeprefix(prefix))
    entries = feed.entries.filter(item_id=item_id or 0, spec=WHOLE_FEED)
    return entries.values_list("item_id", "stamp", "version", "deleted").first()


def page_after(feed: Feed, start: Position, *, with_metadata: bool) -> Page:
    size = settings.OAI_PAGE_SIZE
    with transaction.atomic():
        # A feed that has just been filled has no statistics, and the planner would sort all of it for each page.
        execute("SET LOCAL enable_sort = off")
        rows = fetch(_AFTER, [feed.pk, start.spec, start.stamp, start.item_id, start.until, size + 1])
        execute("SET LOCAL enable_sort TO DEFAULT")
    if not rows:
        return Page([], start, is_last=True)
    xml = written(feed, rows[:size], start.prefix if with_metadata else None, start.spec)
    item_id, stamp, *_ = rows[len(xml) - 1]
    deleted = sum(row[3] for row in rows[: len(xml)])
    end = start._replace(
        stamp=stamp, item_id=item_id, records=start.records + len(xml) - deleted, deleted=start.deleted + deleted
    )
    return Page(xml, end, is_last=len(xml) == len(rows))


def written(feed: Feed, rows: list[Row], prefix: str | None, spec: str = WHOLE_FEED) -> list[bytes]:
    """The XML of as many rows as fill a page: records in the format `prefix`, or only headers if it is None."""
    ids = [row[0] for row in rows]
    items = contents.items_of(feed).read(ids, [bool(prefix) and not row[3] for row in rows])
    specs = _specs(feed, ids)
    start, rewrite, stamped = identifier_prefix(feed), contents.rewriter_of(feed), cache(datestamp)
    left = f"<setSpec>{spec}</setSpec>" if spec else ""
    xml = []
    for (item_id, stamp, version, deleted), (name, version_now, data) in zip(rows, items, strict=False):
        status, sets = (' status="deleted"', left) if deleted else ("", specs.get(item_id, ""))
        header = (
            f"<header{status}><identifier>{start}{name}</identifier>"
            f"<datestamp>{stamped(stamp)}</datestamp>{sets}</header>"
        ).encode()
        if not prefix:
            xml.append(header)
        elif deleted:
            xml.append(b"<record>%b</record>" % header)
        elif version_now != version:
            raise OutdatedError
        else:
            try:
                record = stored.decode(rewrite(data) if rewrite else data)
            except JobError as error:
                raise InputError(str(error)) from None
            xml.append(b"<record>%b<metadata>%b</metadata></record>" % (header, FORMATS[prefix].write(record)))
    return xml


def _specs(feed: Feed, ids: list[int]) -> dict[int, str]:
    """The setSpec elements of each item."""
    specs: dict[int, str] = defaultdict(str)
    for item_id, spec in fetch(_SPECS, [numbers(ids), feed.pk]) if feed.set_bases else ():
        specs[item_id] += f"<setSpec>{spec}</setSpec>"
    return specs
