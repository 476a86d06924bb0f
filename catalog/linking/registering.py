"""Adding and linking the headings that no bib has had before. Callers hold the catalogue's lock."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.db import transaction

from catalog.linking import links
from catalog.linking.authorities import Index
from catalog.linking.headings import BibHeading, taken_apart
from catalog.linking.recent import Recent
from catalog.linking.resolving import resolve
from catalog.linking.states import UNLINKED, Link
from catalog.linking.usage import wake
from catalog.rows import Ids
from catalog.sql import NUMBERS, fetch, numbers
from common.aside import SecondConnection

# Fewer are resolved in less time than a second connection takes to make.
FEWEST_RESOLVED_AHEAD = 500


@dataclass
class _Resolved:
    looked_for: set[int]
    # Those of them that have no row.
    new: list[tuple[int, str, BibHeading, Link]]
    index: Index


class _Load:
    def __init__(self) -> None:
        # Headings recur from batch to batch and their rows are never erased, so each need be looked for but once.
        self.stored = Recent()
        self.second = SecondConnection()
        self.ahead: Future[_Resolved | None] | None = None

    def unsure_of(self, ids: Ids) -> Ids:
        return ids[self.stored.get(ids)[0]]

    def take_resolved(self) -> _Resolved | None:
        ahead, self.ahead = self.ahead, None
        return ahead.result() if ahead else None


_load: ContextVar[_Load | None] = ContextVar("load", default=None)


@contextmanager
def loading_bibs() -> Iterator[None]:
    """For a job that writes many batches."""
    outside = _load.set(load := _Load())
    try:
        yield
    finally:
        _load.reset(outside)
        load.second.close()


@contextmanager
def resolving_ahead(hints: Iterable[Mapping[int, str]]) -> Iterator[None]:
    """Resolve headings on another connection, while this one matches and stores their bibs.

    That connection sees only what is committed, so this transaction must have the lock already.
    """
    texts: dict[int, str] = {}
    for hint in hints:
        texts |= hint
    if not (load := _load.get()) or len(texts) < FEWEST_RESOLVED_AHEAD:
        yield
        return
    unsure = set(load.unsure_of(np.fromiter(texts, np.int64, len(texts))).tolist())
    load.ahead = load.second.submit(partial(_resolve, unsure, lambda _: texts))
    try:
        yield
    finally:
        load.ahead = None


def discard_resolved() -> None:
    """This transaction has written an authority, which the other connection could not see."""
    if load := _load.get():
        load.ahead = None


def register(ids: Ids, texts_of: links.TextFinder) -> None:
    wake(ids)
    if load := _load.get():
        ids = load.unsure_of(ids)
        transaction.on_commit(partial(load.stored.put, ids))
    unsure = set(ids.tolist())
    if load and (ahead := load.take_resolved()):
        links.insert((row for row in ahead.new if row[0] in unsure), ahead.index)
        unsure -= ahead.looked_for
    if unsure and (found := _resolve(unsure, texts_of)).new:
        links.insert(found.new, found.index)


def _resolve(ids: set[int], texts_of: links.TextFinder) -> _Resolved:
    # The inner SELECT spares the planner an estimate for each id.
    statement = f"SELECT array_agg(id) FROM linking_heading WHERE id = ANY((SELECT {NUMBERS})::bigint[])"
    [(known,)] = fetch(statement, numbers(sorted(ids)))
    unknown = ids.difference(known or ())
    by_id = texts_of(unknown) if unknown else {}
    # That is nearly the order of the indexes by key.
    keys = sorted(unknown, key=by_id.__getitem__)
    texts = [*map(by_id.__getitem__, keys)]
    headings = taken_apart(texts)
    index = Index(headings)
    found = [resolve(heading, UNLINKED, index) for heading in headings]
    return _Resolved(ids, [*zip(keys, texts, headings, found, strict=True)], index)
