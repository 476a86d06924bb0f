"""The stored records that a batch may match, with the batch's own changes laid over them.

Look-ups go to the database for the whole batch at once, yet each record sees what those before
it in the file did, just as if they had been written one by one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from catalog.marc import stored
from catalog.marc.record import Record
from catalog.preparation import Prepared
from catalog.store import Change
from imports.criteria import UUID_MARKS, content_keys, uuid_keys
from imports.targets import Catalogue


@dataclass(slots=True, eq=False)
class Held:
    """A record in the catalogue, or one that this batch creates."""

    id: int
    record_type: str
    digest: bytes
    deleted: bool
    label: str
    # This batch's latest change to it.
    change: Change | None = None

    @property
    def final_id(self) -> int:
        """Known for a new record once the batch is written."""
        return self.change.record_id if self.change else self.id


class WorkingSet:
    def __init__(self, target: Catalogue, limit: int) -> None:
        self.target = target
        # The most records that are read for one key.
        self.limit = limit
        self.changes: list[Change] = []
        self.ids: dict[str, list[int]] = {}
        self._held: dict[int, Held] = {}
        self._changed: dict[str, dict[Held, None]] = {}
        self._contents: dict[int, bytes] = {}
        self._keys: dict[int, set[str]] = {}

    def look_up(self, keys: Iterable[str]) -> None:
        if missing := set(keys).difference(self.ids):
            self.ids |= dict.fromkeys(missing, [])  # noqa: RUF024 (never changed)
            self.ids |= self.target.find(missing, self.limit)

    def load(self, ids: Iterable[int]) -> None:
        if missing := set(ids).difference(self._held):
            for each in self.target.summaries(missing).values():
                self._held[each.id] = Held(each.id, each.record_type, each.digest, each.deleted, each.label)

    def holders(self, key: str) -> list[Held]:
        """Raises KeyError unless the key was looked up and its records loaded."""
        ids = self.ids[key]
        found = [self._held[record_id] for record_id in ids] if ids else []
        if key[0] in UUID_MARKS:
            # A record keeps its UUIDs through every change, and nobody else can take them.
            return found[:1] or list(islice(self._changed.get(key, ()), 1))
        if found and self.changes:
            found = [held for held in found if not held.change]
        if key in self._changed:
            found += islice(self._changed[key], self.limit)
        return found

    def has_key(self, held: Held, key: str) -> bool:
        if key[0] in UUID_MARKS:
            return held in self.holders(key)
        if held.change:
            return key in held.change.prepared.keys
        if held.id not in self._keys:
            missing = self._held.keys() - self._keys.keys()
            self._keys |= {record_id: set() for record_id in missing}
            for record_id, its_key in self.target.keys_of(missing):
                self._keys[record_id].add(its_key)
        return key in self._keys[held.id]

    def content(self, held: Held) -> Record:
        """Without its 999 ff. Most imports never ask, so the first request reads for the whole batch."""
        if held.change:
            return stored.decode(held.change.prepared.data)
        if held.id not in self._contents:
            self._contents |= self.target.contents(self._held.keys() - self._contents.keys())
        return stored.decode(stored.remove_identifiers(self._contents[held.id]))

    def create(self, prepared: Prepared) -> Held:
        held = Held(0, prepared.record_type, prepared.digest, prepared.deleted, prepared.label)
        self._note(held, Change(prepared))
        if prepared.uuid or prepared.source_uuid:
            for key in uuid_keys(prepared):
                self._changed.setdefault(key, {})[held] = None
        return held

    def update(self, held: Held, prepared: Prepared) -> None:
        if held.change:
            for key in content_keys(held.change.prepared):
                del self._changed[key][held]
        held.digest, held.deleted, held.label = prepared.digest, prepared.deleted, prepared.label
        self._note(held, Change(prepared, held.change or held.id))

    def _note(self, held: Held, change: Change) -> None:
        held.change = change
        self.changes.append(change)
        changed = self._changed
        for key in content_keys(change.prepared):
            if key in changed:
                changed[key][held] = None
            else:
                changed[key] = {held: None}
