"""New words and headings wait in their indexes' pending lists, which the next page to need them would have to read.

An import merges them on other connections. Left to itself, PostgreSQL would hold up a batch for it.
"""

from catalog.indexes import merge_new_words
from catalog.linking.usage import flush_usage_index
from common.aside import SecondConnection
from imports.batches import ReadAhead

# So many batches fit in the lists, whose sizes are set by migrations.
BATCHES_OF_WORDS, BATCHES_OF_HEADINGS = 20, 30
# Merging words takes about as long as writing these.
LAST_BATCHES = 3


class Merges:
    """The last ones are timed to use the core that the readers leave free, with little left for the job's end."""

    def __init__(self) -> None:
        self.for_words, self.for_headings = SecondConnection(), SecondConnection()
        self.words_are_done = False

    def after(self, number: int, reading: ReadAhead) -> None:
        if number <= LAST_BATCHES:
            return
        left = len(reading.batches) - number
        is_time = left % BATCHES_OF_WORDS == LAST_BATCHES
        if left < 3 * LAST_BATCHES:
            is_time = not self.words_are_done and (is_time or reading.is_all_read)
            self.words_are_done |= is_time
        if is_time:
            self.for_words.submit(merge_new_words)
        if left % BATCHES_OF_HEADINGS == 0:
            self.for_headings.submit(flush_usage_index)

    def close(self) -> None:
        self.for_headings.close()
        self.for_words.close()


def merge_the_rest() -> None:
    merge_new_words()
    flush_usage_index()
