"""The search index keeps new titles' words in a pending list, which every search reads from end to end."""

from common.aside import SecondConnection
from common.bulk import execute

MERGE_EVERY = 20_000  # titles


class WordIndex:
    """Merges that list on another core while a load writes, and merges the rest when the block ends."""

    def __init__(self) -> None:
        self._aside = SecondConnection()
        self._titles = 0

    def added(self, titles: int) -> None:
        merges = self._titles // MERGE_EVERY
        self._titles += titles
        if self._titles // MERGE_EVERY > merges:
            self._aside.submit(_merge)

    def __enter__(self) -> None:
        pass

    def __exit__(self, failure: object, *details: object) -> None:
        self._aside.close()
        if self._titles and not failure:
            _merge()


def _merge() -> None:
    """An index knows nothing of transactions, so any session can merge a load's entries before it commits."""
    execute("SELECT gin_clean_pending_list('holding_terms')")
