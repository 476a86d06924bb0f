"""New words and headings wait in their indexes' pending lists, which the next page to need them would have to read.

An import merges them on other connections. Left to itself, PostgreSQL would hold up a batch for it.
"""

from concurrent.futures import Future

from catalog.indexes import merge_new_words
from catalog.linking.usage import flush_usage_index
from common.aside import SecondConnection
from imports.batches import ReadAhead

# So many batches fit in the lists, whose sizes are set by migrations.
BATCHES_OF_WORDS, BATCHES_OF_HEADINGS = 20, 30
# Merging words takes about as long as writing these.
LAST_BATCHES = 3


class Merges:
    """The last ones use the core that the readers leave free, and run side by side, so the job ends the sooner."""

    def __init__(self) -> None:
        self.for_words, self.for_headings = SecondConnection(), SecondConnection()
        self.words: Future[None] | None = None

    def after(self, number: int, reading: ReadAhead) -> None:
        if number <= LAST_BATCHES:
            return
        left = len(reading.batches) - number
        is_ending = left <= LAST_BATCHES or reading.is_all_read
        is_merging = bool(self.words and not self.words.done())
        if not left or ((is_ending or left % BATCHES_OF_WORDS == LAST_BATCHES) and not is_merging):
            self.words = self.for_words.submit(merge_new_words)
        if left % BATCHES_OF_HEADINGS == 0:
            self.for_headings.submit(flush_usage_index)

    def close(self) -> None:
        self.for_headings.close()
        self.for_words.close()


def merge_the_rest() -> None:
    merge_new_words()
    flush_usage_index()
