"""The search index keeps new titles' words in a pending list, which every search reads from end to end."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.db import connection

from common.bulk import execute

MERGE_EVERY = 20_000  # titles

_MERGE = "SELECT gin_clean_pending_list('holding_terms')"


class WordIndex:
    """Merges that list on another core while a load writes, and merges the rest when the block ends."""

    def __init__(self) -> None:
        self._aside = ThreadPoolExecutor(max_workers=1)
        self._titles = 0

    def added(self, titles: int) -> None:
        merges = self._titles // MERGE_EVERY
        self._titles += titles
        if self._titles // MERGE_EVERY > merges:
            self._aside.submit(_merge_in_own_session)

    def __enter__(self) -> None:
        pass

    def __exit__(self, failure: object, *details: object) -> None:
        self._aside.shutdown(cancel_futures=True)
        if self._titles and not failure:
            execute(_MERGE)


def _merge_in_own_session() -> None:
    """An index knows nothing of transactions, so any session can merge a load's entries before it commits."""
    with closing(connection):
        # A migration that is queued behind the load would otherwise block this, and so the load, for ever.
        execute("SET lock_timeout = '1s'")
        execute(_MERGE)
