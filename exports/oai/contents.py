"""What a feed's items are called, and their MARC: a catalogue's records, or the brief records of titles."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple, Protocol
from uuid import UUID

from django.db.models import F

from catalog.marc import stored
from catalog.models import Record
from catalog.sql import NUMBERS, numbers
from catalog.store.relations import RECORDS
from common.bulk import fetch, until_full
from exports.eholdings.brief_records import control_number
from exports.eholdings.formats.marc import brief_records_of
from exports.eholdings.tables import Options, Table
from exports.feeds.items import Holdings
from exports.marc.profiles import rewriter, rules_of
from exports.oai.models import Feed
from holdings.models import Holding

# A page ends with the record that takes it past this much stored MARC, which is about a third of its XML.
PAGE_BYTES = 4 * 2**20

# length() does not detoast a value, so the records past the limit are never read.
_RECORDS = f"""
    SELECT name, version, marc FROM (
        SELECT place, record.*, sum(length(marc)) OVER (ORDER BY place) - length(marc) AS before
        FROM unnest({NUMBERS}, {NUMBERS}) WITH ORDINALITY AS wanted (item, has_marc, place),
        LATERAL (
            SELECT uuid::text AS name, version, CASE WHEN has_marc = 1 THEN marc ELSE '' END AS marc
            FROM {RECORDS} AS record WHERE id = item OFFSET 0
        ) AS record
    ) AS page
    WHERE before <= %s ORDER BY place
"""

# The end of its identifier, its version, and its stored bytes if they were asked for.
Item = tuple[str, int, bytes]


class Items(Protocol):
    def id_of(self, name: str) -> int | None: ...

    def read(self, ids: list[int], with_marc: list[bool]) -> list[Item]:
        """In this order, and as many as fill a page. No item's bytes are later than its version."""


class CatalogueRecords:
    def id_of(self, name: str) -> int | None:
        if not re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name):
            return None
        return Record.objects.filter(uuid=UUID(name)).values_list("pk", flat=True).first()

    def read(self, ids: list[int], with_marc: list[bool]) -> list[Item]:
        return fetch(_RECORDS, [numbers(ids), numbers(map(int, with_marc)), PAGE_BYTES])


class Titles(NamedTuple):
    proxied: bool

    def id_of(self, name: str) -> int | None:
        number = re.fullmatch("kb([0-9]{9,18})", name)
        return int(number[1]) if number and control_number(int(number[1])) == name else None

    def read(self, ids: list[int], with_marc: list[bool]) -> list[Item]:
        rows = Holding.objects.filter(pk__in=[pk for pk, is_wanted in zip(ids, with_marc, strict=True) if is_wanted])
        blocks = brief_records_of(Table(rows, [], Options(proxied=self.proxied)))
        marc = {int(offer.values["id"]): stored.encode(record) for block in blocks for record, [offer] in block}
        versions = dict(rows.with_version().values_list("pk", F("version")))
        items = [(control_number(pk), versions.get(pk, 0), marc.get(pk, b"")) for pk in ids]
        return until_full(items, (len(data) for *_, data in items), PAGE_BYTES)


def items_of(feed: Feed) -> Items:
    return Titles(feed.proxied) if feed.stream.items == Holdings.name else CatalogueRecords()


def rewriter_of(feed: Feed) -> Callable[[bytes], bytes] | None:
    return rewriter(rules_of(feed.profile)) if feed.profile else None


def basis(feed: Feed) -> str:
    """A fingerprint of the settings that shape a feed's records. When it changes, all are stamped again."""
    profile = feed.profile
    return json.dumps([feed.proxied, profile and [profile.dropped_tags, profile.drop_identifiers, profile.rules]])
