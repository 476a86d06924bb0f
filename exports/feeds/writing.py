"""Write a delivery of changes through the same writers as a full export."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NotRequired, TypedDict

from django.conf import settings

from catalog.marc import formats as marc_formats
from catalog.marc import stored
from catalog.store.preparation import as_deleted
from changes.delivery import Delivery
from changes.models import Stream
from changes.types import ChangeType, StreamConfig
from common.bulk import fetch
from exports.eholdings import formats as table_formats
from exports.eholdings.expressions import Sql, sql
from exports.eholdings.fields import PACKAGE_FIELDS, TITLE_FIELDS
from exports.eholdings.jobs import snapshot
from exports.eholdings.tables import Options, Table
from exports.feeds.items import ONLY_READABLE, Holdings, Packages
from exports.marc.fetching import Piece, pieces
from exports.marc.profiles import rewriter, with_current_rules
from exports.marc.writing import RecordWriter
from holdings.models import Holding, Package
from jobs.run import Run

TABLES: dict[str, type[Holding | Package]] = {Holdings.name: Holding, Packages.name: Package}
# The package fields whose change raises the version of each title.
PACKAGE_COLUMNS = ("providerName", "packageId", "packageName")
ID_BATCH = 100_000


class ChangesParams(TypedDict):
    stream: int
    format: str
    peek: bool
    to_folder: NotRequired[bool]
    fields: NotRequired[list[str]]
    as_supplied: NotRequired[bool]
    proxied: NotRequired[bool]
    dropped_tags: NotRequired[list[str]]
    drop_identifiers: NotRequired[bool]
    rules: NotRequired[list[dict[str, str]]]
    # The kind and the parameters of the saved export whose changes these are.
    full_export: NotRequired[list[Any]]


def formats_for(items: str) -> dict[str, str]:
    """The labels of the formats that can say what became of such items, by name. The first is the default."""
    if items not in TABLES:
        return {name: each.label for name, each in marc_formats.FORMATS.items()}
    formats = sorted(table_formats.FORMATS.values(), key=lambda each: each.name != table_formats.DEFAULT_FORMAT)
    return {
        each.name: each.label
        for each in formats
        if each.marks_changes and (items == Holdings.name or not each.fixed_fields)
    }


def followed(stream: Stream, params: ChangesParams) -> StreamConfig:
    """What a delivery follows. In KBART and MARC a title that readers lose is deleted."""
    format_ = table_formats.FORMATS[params["format"]] if stream.items == Holdings.name else None
    for_readers = format_ and format_.is_for_readers(params.get("as_supplied", False))
    return StreamConfig(stream.pk, "&".join(filter(None, [stream.filter, ONLY_READABLE if for_readers else ""])))


def write_changes(run: Run[ChangesParams], items: str, stem: str) -> int:
    """Store the files for the open Delivery, and return how many problems they list."""
    if items not in TABLES:
        _write_records(run, stem)
        return 0
    options = Options(run.params.get("as_supplied", False), run.params.get("proxied", False))
    table = _table(items, run.params["format"], run.params.get("fields"))
    return _write_table(run, replace(table, options=options), stem)


def _table(items: str, format_name: str, fields: list[str] | None) -> Table:
    if table_formats.FORMATS[format_name].fixed_fields:
        fields = []
    elif items == Holdings.name:
        fields = [*PACKAGE_COLUMNS, *(TITLE_FIELDS if fields is None else fields)]
    else:
        fields = fields or list(PACKAGE_FIELDS)
    rows = TABLES[items].objects.filter(delivered__isnull=False)
    # The id is what a consumer finds its copy by, since a title's name and identifiers can change.
    leading: dict[str, Sql] = {table_formats.CHANGE: "delivered__type", "Item Id": sql("%(expressions)s::text", "pk")}
    return Table.of(rows.order_by("pk"), fields, leading)


def _write_table(run: Run[ChangesParams], table: Table, stem: str) -> int:
    format_ = table_formats.FORMATS[run.params["format"]]
    with run.file(f"{stem}.{format_.extension}") as file, snapshot():
        sink = table_formats.Sink(file.out, run.folder, lambda _: run.progress(sink.titles + sink.packages))
        format_.write([table], sink)
        file.rows = sink.titles + sink.packages
    for ending, path in sink.side_files.items():
        run.store(path, stem + ending)
    return sink.problems


def _write_records(run: Run[ChangesParams], stem: str) -> None:
    rules = with_current_rules(run.params["full_export"][1]) if "full_export" in run.params else run.params
    drop = rewriter(rules)
    written = 0
    with RecordWriter(run.file, stem, marc_formats.FORMATS[run.params["format"]], settings.MARC_FILE_BYTES) as writer:
        for deleted in (False, True):
            for piece in _records(deleted=deleted):
                if deleted:  # one that has merely left the filter is still stored as live
                    records = [stored.encode(as_deleted(stored.decode(data))) for data in piece.records()]
                    writer.write(map(drop, records) if drop else records)
                else:
                    writer.copy(piece, drop)
                written += piece.rows
                run.progress(written)


def _records(*, deleted: bool) -> Iterator[Piece]:
    query = f"""SELECT ARRAY(
        SELECT item_id FROM {Delivery.table}
        WHERE item_id > %s AND (type = '{ChangeType.DELETED}') = %s ORDER BY item_id LIMIT {ID_BATCH}
    )"""
    record_ids = [0]
    while record_ids := fetch(query, [record_ids[-1], deleted])[0][0]:
        yield from pieces(record_ids)
