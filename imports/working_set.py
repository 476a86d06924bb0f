"""The stored records that a batch may match, with the batch's own changes laid over them.

Look-ups go to the database for the whole batch at once, yet each record sees what those before
it in the file did, just as if they had been written one by one.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from catalog.edits.log import Stored
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.store import Change, current_plan, lookups
from catalog.store.preparation import Prepared, brought_uuids
from imports import key_lookup
from imports.criteria import DIGEST, UUID_MARKS, digest_key, uuid_keys


class Held(Struct, eq=False, gc=False):
    """A record in the catalogue, or one that this batch creates."""

    id: int
    record_type: str
    digest: bytes
    deleted: bool
    label: str
    version: int = 0
    # This batch's latest change to it.
    change: Change | None = None

    @property
    def reference(self) -> Stored | Change:
        """For the log: the record as it is at this point of the batch."""
        return self.change or Stored(self.id, self.version)

    def changed_to(self, prepared: Prepared) -> Change:
        return Change(prepared, self.change or self.id)


class NotLookedUpError(Exception):
    """A key was asked about before it was looked up."""


class WorkingSet:
    def __init__(self, limit: int) -> None:
        # The most records that are read for one key.
        self.limit = limit
        # Of the keys that were looked up, those that stored records have.
        self.ids: dict[str, list[int]] = {}
        self._looked_up: set[str] = set()
        self._held: dict[int, Held] = {}
        self._changed: dict[str, tuple[Held, ...]] = {}
        self._summaries: dict[int, lookups.Summary] = {}
        self._contents: dict[int, bytes] = {}
        self._keys: dict[int, list[str]] = {}

    def look_up(self, keys: Iterable[str]) -> None:
        if missing := set(keys) - self._looked_up:
            self._looked_up |= missing
            self.ids |= key_lookup.find(missing, self.limit)

    def load(self, ids: Iterable[int]) -> None:
        if missing := set(ids).difference(self._held):
            for each in lookups.summaries(missing).values():
                self._summaries[each.id] = each
                self._held[each.id] = Held(
                    each.id, each.record_type, each.digest, each.deleted, each.label, each.version
                )

    def nobody_has(self, keys: Sequence[str]) -> bool:
        """The quick answer for a new record. False may only mean that it takes a closer look."""
        return (
            self.ids.keys().isdisjoint(keys)
            and self._looked_up.issuperset(keys)
            and self._changed.keys().isdisjoint(keys)
        )

    def holders(self, key: str) -> list[Held]:
        if key not in self._looked_up:
            raise NotLookedUpError
        ids = self.ids.get(key, ())
        if key[0] in UUID_MARKS:
            # A record keeps its UUIDs through every change, and nobody else can take them.
            return [self._held[ids[0]]] if ids else list(self._changed.get(key, ())[:1])
        if key[0] == DIGEST:
            # A record still matches the digest that it had before this batch.
            return [*map(self._held.__getitem__, ids), *self._changed.get(key, ())]
        found = [held for record_id in ids if not (held := self._held[record_id]).change]
        if key in self._changed:
            found += self._changed[key][: self.limit]
        return found

    def has_key(self, held: Held, key: str) -> bool:
        if key[0] in UUID_MARKS:
            stored_ids = self.ids.get(key)
            return held.id == stored_ids[0] if stored_ids else held in self._changed.get(key, ())[:1]
        if held.change:
            return key in held.change.prepared.keys
        if held.id not in self._keys:
            self._keys |= lookups.keys_of(self._held.keys() - self._keys.keys(), current_plan())
        return key in self._keys[held.id]

    def stored(self) -> Iterable[Held]:
        return self._held.values()

    def summary(self, held: Held) -> lookups.Summary:
        """As it was before this batch."""
        return self._summaries[held.id]

    def is_generated(self, held: Held) -> bool:
        return not held.change and self._summaries[held.id].generated

    def has_uuid_of(self, held: Held, incoming: Prepared) -> bool:
        """Whether the incoming record carries this one's own 999 ff."""
        if not (incoming.uuid or incoming.source_uuid):
            return False
        if not held.id:
            return any(held in self._changed.get(key, ())[:1] for key in uuid_keys(incoming))
        source_uuid, uuid = brought_uuids(stored.decode(self._stored_bytes(held)))
        return incoming.uuid == uuid or incoming.source_uuid == source_uuid

    def content(self, held: Held) -> Record:
        """Without its 999 ff."""
        return stored.decode(held.change.prepared.data) if held.change else self.stored_content(held)

    def data(self, held: Held) -> bytes:
        """The stored form of `content`, but perhaps with a 999 ff."""
        return held.change.prepared.data if held.change else self._stored_bytes(held)

    def stored_content(self, held: Held) -> Record:
        """As it was before this batch."""
        return stored.decode(stored.remove_identifiers(self._stored_bytes(held)))

    def _stored_bytes(self, held: Held) -> bytes:
        """The first call reads the bytes of every record that the batch has loaded."""
        if held.id not in self._contents:
            self._contents |= lookups.contents(self._held.keys() - self._contents.keys())
        return self._contents[held.id]

    def create(self, prepared: Prepared) -> Held:
        held = Held(0, prepared.record_type, prepared.digest, prepared.deleted, prepared.label)
        self._note(held, Change(prepared))
        if prepared.uuid or prepared.source_uuid:
            self._index(held, uuid_keys(prepared))
        return held

    def update(self, held: Held, change: Change) -> None:
        prepared = change.prepared
        if held.change:
            for key in held.change.prepared.keys:
                self._changed[key] = tuple([each for each in self._changed[key] if each is not held])
        held.digest, held.deleted, held.label = prepared.digest, prepared.deleted, prepared.label
        self._note(held, change)

    def _note(self, held: Held, change: Change) -> None:
        held.change = change
        self._index(held, [*change.prepared.keys, digest_key(held.digest)])

    def _index(self, held: Held, keys: list[str]) -> None:
        changed, alone = self._changed, (held,)
        for key in keys:
            if (holders := changed.setdefault(key, alone)) is not alone and held not in holders:
                changed[key] += alone
