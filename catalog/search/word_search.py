"""The search by words, as queries combine with it."""

from catalog.models import Record
from catalog.search import keywords
from catalog.search.keywords import DELETED, EITHER, LIVE, MOST_SORTED, SCOPES, Condition
from catalog.search.keywords import _in_order as in_order
from catalog.search.keywords import _joined as joined
from catalog.store.relations import RECORDS
from common.paging import Page, Total

__all__ = [
    "DELETED",
    "EITHER",
    "LIVE",
    "MOST_SORTED",
    "SCOPES",
    "SUPPRESSED",
    "Condition",
    "Search",
    "in_order",
    "joined",
]

SUPPRESSED = "suppressed"
_IS_SUPPRESSED = f"EXISTS (SELECT FROM {RECORDS} AS record WHERE id = entry.record_id AND suppressed)"


class Search(keywords.Search):
    @property
    def is_everything(self) -> bool:
        return self == Search(self.record_type, scope=self.scope)

    def sorted_page(self, ids: list[int], start: int, size: int) -> Page[Record]:
        return Page(
            in_order(self._alphabetical(ids)[start : start + size]),
            before=f"from-{max(start - size, 0)}" if start else None,
            after=f"from-{start + size}" if start + size < len(ids) else None,
            counter=lambda: Total(len(ids)),
        )

    def _filtered(self, query: str, *others: Condition) -> Condition:
        by_status = {LIVE: f"NOT {_IS_SUPPRESSED}", SUPPRESSED: f"NOT deleted AND {_IS_SUPPRESSED}"}
        return super()._filtered(query, *others, Condition(by_status.get(self.status, "TRUE")))
