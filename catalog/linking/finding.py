"""The headings of many bibs at once, for an import, in which the same fields come again and again."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from catalog import rows
from catalog.linking.headings import HEADING_CODES, UNIFORM_TITLE, headings_of, identify, with_name_alone
from catalog.linking.recent import Recent
from catalog.marc.record import Record

# For fewer, NumPy costs more than it saves. Pages write one record at a time, so their threads never share the cache.
FEWEST_TOGETHER = 20

# Headings' ids by the hashes of fields that this process has met. Keeping their texts too costs more than it saves.
_ids_of_fields = Recent(width=2)


def ids_and_new_texts(bibs: Sequence[Record]) -> tuple[list[bytes], dict[int, str]]:
    """The `packed` keys of each one's `headings_of`, and the texts of at least those that are new to this process."""
    if len(bibs) < FEWEST_TOGETHER:
        headings = [*map(headings_of, bibs)]
        return [*map(rows.packed, headings)], {key: text for each in headings for key, text in each.items()}
    by_bib = [[field for field in bib.fields if field[0] in HEADING_CODES] for bib in bibs]
    fields = [*chain.from_iterable(by_bib)]
    owners = np.arange(len(bibs)).repeat([*map(len, by_bib)])
    hashes = np.fromiter(map(hash, fields), np.int64, len(fields))
    # A field has up to two headings, and 0 stands for none.
    is_new, ids = _ids_of_fields.get(hashes)
    new = np.flatnonzero(is_new)
    texts: dict[int, str] = {}
    found: list[int] = []
    for place in new.tolist():
        tag, content = fields[place]
        if tag == UNIFORM_TITLE or "\x1ft" in content:
            both = dict(with_name_alone(bibs[owners[place]], tag, content))
            texts |= both
            found += [*both, 0, 0][:2]
            is_new[place] = tag != UNIFORM_TITLE  # Its heading depends on the main entry too.
        elif heading := identify(tag, content):
            key, texts[key] = heading
            found += key, 0
        else:
            found += 0, 0
    ids[new] = np.array(found, np.int64).reshape(-1, 2)
    _ids_of_fields.put(hashes[is_new], ids[is_new])
    places = np.flatnonzero(ids := ids.ravel())
    return _packed_by_owner(ids[places], owners[places // 2], len(bibs)), texts


def _packed_by_owner(ids: rows.Ids, owners: rows.Ids, count: int) -> list[bytes]:
    """Without any bib's repeats. Ids are hashes, so their sums with owners collide no more often than they do."""
    kept = np.sort(np.unique(ids + owners, return_index=True)[1])
    items = rows.packed_array(ids[kept])
    bounds = owners[kept].searchsorted(np.arange(count + 1)) * rows.ITEM.itemsize
    return [items[start:end] for start, end in pairwise(bounds.tolist())]
