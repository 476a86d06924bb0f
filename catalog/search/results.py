"""What a search page's query string finds: words and filters, a query, a saved search, or all three together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from catalog.models import Record, SearchEntry
from catalog.search import indexed
from catalog.search.engine import Evaluation, Span, listed
from catalog.search.keywords import EITHER, LIVE, MOST_SORTED, SCOPES, Condition, Search, in_order, read_cursor
from catalog.search.models import SavedSearch
from catalog.search.query import And, CatalogueTerm, FieldTerm, Query, parse, quoted
from catalog.search.terms import ANY_STATUS, STATUSES, records_of
from catalog.store import reading
from catalog.store.reading import Ids
from common.bulk import using_indexes
from common.errors import InputError
from common.paging import MoreThan, Page, Total

# A page reads this many records at most. More need a scan.
MOST_READ_FOR_A_PAGE = 5_000
# In a larger catalogue, a page first looks at only this many records next to its cursor.
SAMPLE_SIZE = 20_000
ID_BATCH = 100_000


class NeedsScan(InputError):
    def __init__(self, to_read: Total) -> None:
        super().__init__(f"No index answers this query, so {to_read} records must be read. Run it as a scan.")
        self.to_read = to_read


def checked(text: str, record_type: str) -> Query:
    """The parsed query, once every record set, job and day that it names is known to be one."""
    query = parse(text)
    for term in query.terms():
        if isinstance(term, CatalogueTerm):
            records_of(term, record_type)
    return query


@dataclass(frozen=True)
class Results:
    words: Search
    query_text: str = ""
    saved: SavedSearch | None = None

    @property
    def is_everything(self) -> bool:
        return self.query is None and self.words.is_everything

    @cached_property
    def query(self) -> Query | None:
        texts = filter(None, [self.saved and self.saved.query, self.query_text])
        parts = tuple(parse(text) for text in texts)
        return And(parts) if len(parts) > 1 else next(iter(parts), None)

    @cached_property
    def names_a_status(self) -> bool:
        terms = self.query.terms() if self.query else ()
        return any(isinstance(term, CatalogueTerm) and term.name == "status" for term in terms)

    @property
    def status(self) -> str:
        """A query that names a status decides it."""
        return EITHER if self.words.status == LIVE and self.names_a_status else self.words.status

    def could_be_indexed(self) -> list[str]:
        """The fields of its query that an index would answer for, and that have none."""
        terms = [term for term in self.query.terms() if isinstance(term, FieldTerm)] if self.query else []
        wanted = [spec for term in terms if (spec := indexed.index_for(term))]
        ready = indexed.ready_specs(self.words.record_type)
        return list(dict.fromkeys(str(indexed.place_of(spec)) for spec in wanted if spec not in ready))

    def as_query(self) -> str:
        """The whole search in the query language."""
        words, parts = self.words, []
        if words.text:
            operator = "contains" if SCOPES[words.record_type][words.scope].zones else "="
            parts.append(f"{words.scope} {operator} {quoted(words.text)}")
        filters = {"heading_type": words.heading_type, "source_file": words.source_file}
        parts += [f"{name} = {quoted(value)}" for name, value in filters.items() if value]
        if words.status != LIVE:
            parts.append(f"status = {quoted(ANY_STATUS if words.status == EITHER else words.status)}")
        texts = [text for text in (self.saved and self.saved.query, self.query_text) if text]
        return " and ".join(parts + (texts if len(parts + texts) == 1 else [f"({text})" for text in texts]))

    def evaluation(self, among: QuerySet[Record] | None = None, span: Span | None = None) -> Evaluation:
        """Only for a search that has a query."""
        assert self.query
        words = replace(self.words, status=EITHER)
        records = (Record.objects if among is None else among).filter(
            STATUSES[self.status], record_type=words.record_type, undone=False
        )
        if not replace(words, status=LIVE).is_everything:
            records = records.filter(id__in=RawSQL(*words.ids_sql()))
        return Evaluation(self.query, words.record_type, records, span)

    def batches(self, after: int = 0) -> Iterator[Ids]:
        """The ids of every match in ascending order. A batch may be empty, so that a long scan can be cancelled."""
        if self.query is None:
            return batches_of(self.words.records(), after)
        return (batch.ids for batch in self.evaluation().batches(after))

    def records(self) -> QuerySet[Record]:
        return Record.objects.filter(id__in=RawSQL(*self.ids_sql()))

    def ids_sql(self, among: QuerySet[Record] | None = None) -> Condition:
        """SQL for the matches' ids, which may leave out those not `among` these. Any scan is made at once."""
        return self.words.ids_sql() if self.query is None else listed(self.evaluation(among).ids())

    def quick_ids(self) -> Ids:
        """Every match of a search that has a query, unless finding them takes a scan."""
        evaluation = self.evaluation()
        if (to_read := evaluation.to_read()) > MOST_READ_FOR_A_PAGE:
            raise NeedsScan(Total(to_read))
        return evaluation.ids()

    def page(self, cursor: str, size: int) -> Page[Record]:
        """The first page, or the one that another's `before` or `after` names."""
        if self.query is None:
            return self.words.page(cursor, size)
        kind, number = read_cursor(cursor)
        if page := self._page_from_sample(kind, number, size):
            return page
        ids = self.quick_ids()
        if kind == "from" and len(ids) <= MOST_SORTED:
            return self.words.sorted_page(ids.tolist(), number, size)
        if kind == "newer":
            end = min(int(ids.searchsorted(number, "right")) + size, len(ids))
        else:
            end = int(ids.searchsorted(number)) if kind == "older" else len(ids)
        shown = ids[max(end - size, 0) : end][::-1].tolist()
        return Page(
            in_order(shown),
            before=f"newer-{shown[0]}" if shown and end < len(ids) else None,
            after=f"older-{shown[-1]}" if end > size else None,
            counter=lambda: Total(len(ids)),
        )

    def _page_from_sample(self, kind: str, number: int, size: int) -> Page[Record] | None:
        """The page of a query that has too many matches to sort among the nearest records alone."""
        entries = SearchEntry.objects.filter(record_type=self.words.record_type).values_list("record_id", flat=True)
        if kind == "newer":
            ahead = entries.filter(record_id__gt=number).order_by("record_id")
        else:
            ahead = (entries.filter(record_id__lt=number) if kind == "older" else entries).order_by("-record_id")
        with using_indexes():
            if not (far := ahead[SAMPLE_SIZE:].first()):
                return None
            near = ahead[0]
            sample = self.evaluation(span=(min(near, far), max(near, far)))
        if sample.to_read() > MOST_READ_FOR_A_PAGE:
            raise NeedsScan(MoreThan(MOST_READ_FOR_A_PAGE, exact=False))
        if sample.to_read() or len(ids := sample.ids()) <= max(MOST_SORTED, size):
            return None
        shown = (ids[:size] if kind == "newer" else ids[-size:])[::-1].tolist()
        before = None if kind == "from" else f"newer-{shown[0]}"
        return Page(in_order(shown), before, f"older-{shown[-1]}", lambda: MoreThan(MOST_SORTED, exact=False))


def batches_of(records: QuerySet[Record], after: int = 0) -> Iterator[Ids]:
    while len(ids := reading.ids_of(records.filter(id__gt=after).order_by("id")[:ID_BATCH])):
        yield ids
        if len(ids) < ID_BATCH:
            return
        after = ids.item(-1)
