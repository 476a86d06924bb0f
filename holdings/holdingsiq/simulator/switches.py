"""What can be varied: behaviour that the vendor's documents leave open, and faults."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

Offset = Literal["rows", "pages", "ignored"]
FaultKind = Literal[
    "400", "401", "403", "404", "409", "429", "500", "502", "504",
    "stall",  # no answer until the client gives up
    "cut",  # the connection closes halfway through the body
    "lost_reply",  # the request takes effect, but the answer is a 504
    "html",  # a gateway's page instead of JSON
    "redirect",
    "empty_status",
    "none_status",
    "short_page",  # the page lacks its last row
    "shifted_page",  # the page starts two rows early
    "swap",  # another system restages the classic snapshot
]  # fmt: skip


class Switches(BaseModel):
    model_config = ConfigDict(validate_assignment=True, extra="forbid")

    holdings_offset: Offset = "rows"
    transaction_offset: Offset = "pages"
    delta_offset: Offset = "pages"
    past_the_end: Literal["empty", "400"] = "empty"
    stable_order: bool = True
    total_counts: Literal["rows", "resources"] = "rows"
    transaction_total: bool = True  # whether a transaction's status has a totalCount
    transactions: Literal["offered", "403", "404"] = "offered"
    list_expired: bool = False
    quote_delta_id: bool = False
    # How a delta reports a changed range: by the two coverage types, as HOLDING_UPDATED with
    # every range, or by a type that nobody has documented.
    coverage_changes: Literal["typed", "updated", "unknown"] = "typed"
    updated_rows: Literal["all", "first"] = "all"  # the ranges that HOLDING_UPDATED comes with
    open_end: Literal["", "9999-12-31"] = ""
    misspell_preceding: bool = False
    vendor_id_as_text: bool = False
    running_status: str = "InProgress"
    title_window: int = 9_999  # a page of a title list that ends past this is refused
    package_shape: Literal["v1", "v2"] = "v1"
    drift: int = 0  # holdings that change before each snapshot is staged
    build_polls: int = 0  # status requests that a snapshot or delta takes to be built
    failing_snapshots: int = 0  # so many of the next ones end as failed
    failing_deltas: int = 0
    quota: int | None = None  # requests left before every answer is a 429


@dataclass
class Fault:
    """Spoils `times` requests whose "METHOD /path" matches `path`, after letting `skip` pass."""

    kind: FaultKind
    path: str = ""
    skip: int = 0
    times: int = 1

    def strikes(self, request: str) -> bool:
        if not self.times or not re.search(self.path, request):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.times -= 1
        return True
