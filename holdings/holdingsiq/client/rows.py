"""Reading a page of holding rows. Every row of every sync passes through here, so keep it lean."""

from typing import Any

import msgspec
from msgspec.structs import astuple

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.client.errors import BadDownloadError

# Provider id and name, package id and name; the KBART columns; the resource type; in a delta, the change type.
Row = tuple[tuple[str, str, str, str], tuple[str, ...], str, str]

TITLE_ID = KBART_COLUMNS.index("title_id")
OPEN_END = "9999-12-31"  # the service also says "to present" with a blank, as KBART does

_FIELDS = (
    *("vendor_id", "vendor_name", "package_id", "package_name", "resource_type", "change_type"),
    "preceeding_publication_title_id",  # as the vendor's guide spells it
    *KBART_COLUMNS,
)
_Holding: Any = msgspec.defstruct(
    "Holding", [(name, str | int if name == "vendor_id" else str, "") for name in _FIELDS], gc=False
)
_Page: Any = msgspec.defstruct("Page", [("holdings", list[_Holding])])


def read_rows(body: bytes) -> list[Row]:
    try:
        holdings = msgspec.json.decode(body, type=_Page).holdings
    except msgspec.ValidationError:  # a null or a number where the contract promises text
        holdings = [_as_text(holding) for holding in msgspec.json.decode(body)["holdings"] or []]
    for holding in holdings:
        if not (holding.vendor_id and holding.package_id and holding.title_id):
            raise BadDownloadError("A row from HoldingsIQ lacks its vendor, package or title id.")
        holding.vendor_id = str(holding.vendor_id)
        if holding.date_last_issue_online == OPEN_END:
            holding.date_last_issue_online = ""
        if holding.preceeding_publication_title_id:
            holding.preceding_publication_title_id = holding.preceeding_publication_title_id
    return [(fields[:4], fields[7:], fields[4], fields[5]) for fields in map(astuple, holdings)]


def _as_text(holding: dict[str, object]) -> Any:
    return _Holding(**{name: str(holding[name]) for name in _FIELDS if name in holding and holding[name] is not None})
