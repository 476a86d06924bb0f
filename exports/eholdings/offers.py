"""Holdings as KBART and MARC give them out: by default with the coverage, embargo and addresses that readers get."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from exports.eholdings.expressions import Sql, sql
from exports.eholdings.tables import Table
from holdings import addresses
from holdings.addresses import Token
from holdings.columns import KBART_COLUMNS
from holdings.effective import CUSTOM_EMBARGO, EFFECTIVE, NO_PROXY
from holdings.models import WHOLE_WORKS, Holding, ProxyPattern
from holdings.ranges import Range, in_force, ranges_of

_TOKEN_OWNERS = ("package__", "package__provider__")
_VALUES: dict[str, Sql] = {
    **{name: name for name in (*KBART_COLUMNS, "resource_type", "package__name", "package__custom_coverage")},
    **{owner + name: owner + name for owner in _TOKEN_OWNERS for name in ("token_name", "token_value")},
    **{name: EFFECTIVE[name] for name in ("custom_coverage", "coverage_statement", "proxy")},
    "custom_embargo": CUSTOM_EMBARGO,
    "further_rows": sql("%(expressions)s::text", "further_rows"),
}


@dataclass(slots=True)
class Offer:
    """One holding."""

    # The table's fields and `_VALUES` by key, which include the cells of its first source row.
    values: dict[str, str]
    rows: list[dict[str, Any]]
    ranges: list[Range]
    # The library's coverage statement.
    statement: str = ""
    # Each exported value that will not work, with the reason.
    problems: list[tuple[str, str]] = field(default_factory=list)


class Offers:
    def __init__(self, table: Table, more: Mapping[str, Sql] | None = None) -> None:
        self._options = table.options
        self._table = table.followed_by({**_VALUES, **(more or {})})
        self._keys = [each.key for each in self._table.fields]
        self._patterns = {name.lower(): text for name, text in ProxyPattern.objects.values_list("name", "pattern")}

    def blocks(self, ids: list[int] | None = None) -> Iterator[list[Offer]]:
        """The table's holdings, or in any order those with these ids. The connection can do nothing else meanwhile."""
        table = self._table if ids is None else replace(self._table, rows=Holding.objects.filter(pk__in=ids))
        with table.cells() as blocks:
            for block in blocks:
                yield [self._offer(dict(zip(self._keys, cells, strict=True))) for cells in block]

    def _offer(self, values: dict[str, str]) -> Offer:
        rows = [values, *(orjson.loads(values["further_rows"]) if values["further_rows"] else ())]
        offer = Offer(values, rows, ranges_of(rows))
        if self._options.as_supplied:
            return offer
        ranges = in_force(
            offer.ranges,
            custom_coverage=values["custom_coverage"],
            package_coverage="" if values["resource_type"] in WHOLE_WORKS else values["package__custom_coverage"],
            custom_embargo=values["custom_embargo"],
        )
        # A stream still has to name a title that it deletes for having no range left.
        offer.ranges = ranges or offer.ranges
        offer.statement = values["coverage_statement"]
        if self._options.proxied or any("[[" in each.address for each in offer.ranges):
            offer.ranges = [each._replace(address=self._address(each.address, offer)) for each in offer.ranges]
        return offer

    def _address(self, supplied: str, offer: Offer) -> str:
        values = offer.values
        tokens = [Token(values[f"{owner}token_name"], values[f"{owner}token_value"]) for owner in _TOKEN_OWNERS]
        address = addresses.fill(supplied, tokens)
        for left in addresses.PLACEHOLDER.findall(address):
            offer.problems.append((address, f"No token fills {left}. Give the package or its provider one."))
        proxy = values["proxy"]
        if not (address and self._options.proxied) or proxy in ("", NO_PROXY):
            return address
        if pattern := self._patterns.get(proxy.lower()):
            return addresses.through_proxy(address, pattern)
        offer.problems.append((address, f"The proxy “{proxy}” has no pattern. Add one under Labels and statuses."))
        return address
