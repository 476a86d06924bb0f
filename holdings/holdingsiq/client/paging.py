"""Reading every row of a snapshot or a delta, whatever the service means by `offset`."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from holdings.holdingsiq.client.errors import BadDownloadError, BadRequestError, NotFoundError
from holdings.holdingsiq.client.reports import FORMAT
from holdings.holdingsiq.client.rows import Row, read_rows
from holdings.holdingsiq.client.transport import Transport


@dataclass
class Pager:
    http: Transport
    path: str
    size: int
    total: int | None  # the vendor's count, which may be of rows or of resources
    offset_means: Literal["rows", "pages"] | None = None

    def pages(self, start: int) -> Generator[list[Row], None, None]:
        """The pages from row `start` (counted from 0), each fetched while the last is in use.

        Only the final page is short, and it may be empty.
        """
        with ThreadPoolExecutor(max_workers=1) as pool:
            coming = pool.submit(self._checked_page, start)
            last: list[Row] = []
            while len(rows := coming.result()) == self.size:
                if rows == last:
                    raise BadDownloadError("HoldingsIQ sent the same page twice.")
                last, start = rows, start + self.size
                coming = pool.submit(self._checked_page, start)
                yield rows
        yield rows

    def _checked_page(self, start: int) -> list[Row]:
        rows = self._page(start, self.size)
        if self._is_cut_short(start, rows):
            rows = self._page(start, self.size)
            if self._is_cut_short(start, rows):
                raise BadDownloadError(
                    f"HoldingsIQ sent only {len(rows):,} of the {self.size:,} rows "
                    f"from row {start + 1:,}, and the list does not end there."
                )
        if len(rows) > self.size:
            raise BadDownloadError("HoldingsIQ sent more rows in a page than were asked for.")
        if len(rows) == self.size and not self.offset_means:
            self.offset_means = self._probe(rows)
        return rows

    def _is_cut_short(self, start: int, rows: list[Row]) -> bool:
        """Whether a short page is truncated, and not the last. The vendor's total may be missing or count resources.

        So ask for the row after it, and as a control for its last row: only the second should come.
        """
        if len(rows) >= self.size:
            return False
        end = start + len(rows)
        return (end > 0 and not self._page(end - 1, 1)) or bool(self._page(end, 1))

    def _page(self, start: int, count: int) -> list[Row]:
        """With a count of 1, or from the first row, it does not matter what `offset` means."""
        offset = start // count + 1 if self.offset_means == "pages" else start + 1
        try:
            return self._fetch(count, offset)
        except (BadRequestError, NotFoundError):
            if start < (1 if self.total is None else self.total):
                raise
            return []  # ways in which the service may say "past the end"

    def _probe(self, first: list[Row]) -> Literal["rows", "pages"]:
        """See where offset 2 falls within the first page, widening until the two meanings differ."""
        count = 2
        while 2 * count <= len(first):
            by_row, by_page = first[1 : count + 1], first[count : 2 * count]
            if by_row != by_page:
                probed = self._fetch(count, 2)
                if probed not in (by_row, by_page):
                    break
                return "rows" if probed == by_row else "pages"
            count *= 2
        raise BadDownloadError(
            "HoldingsIQ's pages follow neither row numbers nor page numbers, so rows would be missed."
        )

    def _fetch(self, count: int, offset: int) -> list[Row]:
        return self.http.get(self.path, read_rows, {**FORMAT, "count": count, "offset": offset})
