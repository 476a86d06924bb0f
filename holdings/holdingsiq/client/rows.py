"""Reading a page of holding rows. Every row of every sync passes through here, so keep it lean."""

from collections import deque
from operator import itemgetter
from typing import Any

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.client.errors import BadDownloadError
from holdings.holdingsiq.client.transport import decode

PackageNames = tuple[str, str, str, str]
Cells = tuple[str, ...]
# The package, the KBART columns, the resource type and, in a delta, the change type.
Row = tuple[PackageNames, Cells, str, str]

TITLE_ID = KBART_COLUMNS.index("title_id")
OPEN_END = "9999-12-31"  # the service also says "to present" with a blank, as KBART does

_PACKAGE = ("vendor_id", "vendor_name", "package_id", "package_name")
_PRECEDING, _MISSPELT = "preceding_publication_title_id", "preceeding_publication_title_id"
_FIELDS = (*_PACKAGE, *KBART_COLUMNS, "resource_type", "change_type")


def read_rows(body: bytes) -> list[Row]:
    holdings = decode(body)["holdings"] or []
    try:
        return _read_regular(holdings)
    except (KeyError, TypeError):
        return _read_regular([_regular(holding) for holding in holdings])


def _read_regular(holdings: list[dict[str, Any]]) -> list[Row]:
    """Raises unless each row has every field, as text, and all spell the names alike."""
    misspelt = holdings and _MISSPELT in holdings[0]
    names = [_MISSPELT if misspelt and name == _PRECEDING else name for name in KBART_COLUMNS]
    for holding in holdings:
        if not (holding["vendor_id"] and holding["package_id"] and holding["title_id"]):
            raise BadDownloadError("A row from HoldingsIQ lacks its vendor, package or title id.")
        holding["vendor_id"] = str(holding["vendor_id"])
        if holding["date_last_issue_online"] == OPEN_END:
            holding["date_last_issue_online"] = ""
    packages = list(map(itemgetter(*_PACKAGE), holdings))
    cells = list(map(itemgetter(*names), holdings))
    types = list(map(itemgetter("resource_type"), holdings))
    deque(map("".join, [*set(packages), *cells, types]), maxlen=0)  # the quickest proof that all is text
    changes = [holding.get("change_type", "") for holding in holdings]
    return list(zip(packages, cells, types, changes, strict=True))


def _regular(holding: dict[str, Any]) -> dict[str, str]:
    holding = {_PRECEDING: holding.get(_MISSPELT), **holding}
    return {name: "" if holding.get(name) is None else str(holding[name]) for name in _FIELDS}
