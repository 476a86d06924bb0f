"""Finding the stored record that an incoming one stands for."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from catalog.keys import AUTHORITY, CANCELLED_LCCN, LCCN
from catalog.marc import stored
from catalog.store.preparation import Prepared
from imports import titles
from imports.criteria import Keys, Rule
from imports.incoming import Incoming, Reader
from imports.working_set import Held, NotLookedUpError, WorkingSet

# A key that this many records share names none of them.
MAX_CANDIDATES = 20
# The same for the rarest of several comparisons, which the others may still narrow down.
MAX_TO_NARROW = 200
# Up to this many records of a batch may need a query of their own; then all get one together.
_FEW_SURPRISES = 20
IDENTICAL = "Identical content"


class Match(NamedTuple):
    records: list[Held]
    on: str = ""
    # Why records that have one of the keys were passed over.
    doubts: tuple[str, ...] = ()
    # So many records have the keys that they were not all looked at.
    too_many: bool = False


NO_MATCH = Match([])


class Matcher:
    def __init__(self, items: list[Incoming], reader: Reader, prepared: Callable[[Incoming], Prepared]) -> None:
        self.items = [item for item in items if not item.refusal]
        self.criteria = reader.criteria
        self.identical = reader.identical
        self.deletes_all = reader.profile.action.on_match == "delete"
        self.prepared = prepared
        self.has_ands = any(each.has_ands for each in self.criteria.values())
        self.records = WorkingSet(MAX_TO_NARROW if self.has_ands else MAX_CANDIDATES)
        self.surprises = 0
        if self.has_ands:
            self._load(self.items)
            return
        # Most records that match do so by their first rule, and need no other key looked up.
        firsts = [item.keys[: item.slots.count(item.slots[0])] if item.slots else () for item in self.items]
        self.records.look_up(chain.from_iterable(firsts))
        found = self.records.ids.keys()
        self._load([item for item, keys in zip(self.items, firsts, strict=True) if found.isdisjoint(keys)])

    def match(self, item: Incoming) -> Match:
        if item.prepared and self.records.nobody_has(item.keys):
            return NO_MATCH
        try:
            return self._match(item)
        except NotLookedUpError:
            # Its first rule did not settle the matter after all.
            self.surprises += 1
            items = [item] if self.surprises < _FEW_SURPRISES else self.items
            for each in items:
                self.prepared(each)
            self._load(items)
            return self._match(item)

    def _load(self, items: list[Incoming]) -> None:
        self.records.look_up(chain.from_iterable([item.keys for item in items]))
        found = self.records.ids
        keys = self._narrowest_keys(items) if self.has_ands else found
        self.records.load(chain.from_iterable([found[key] for key in keys if key in found]))

    def _narrowest_keys(self, items: list[Incoming]) -> Iterator[str]:
        for item in items:
            yield from item.keys[len(item.slots) :]
            for _, sides in self.criteria[item.record_type].by_rule(item.keys, item.slots):
                yield from self._rarest(sides)

    def _rarest(self, sides: Keys) -> list[str]:
        return min(sides, key=lambda side: sum(len(self.records.ids.get(key, ())) for key in side))

    def _match(self, item: Incoming) -> Match:
        doubts: tuple[str, ...] = ()
        has_every_key = item.prepared is not None or not item.slots
        for rule, sides in self.criteria[item.record_type].by_rule(item.keys, item.slots):
            if self._deletes(item) and not rule.takes_deletes:
                continue
            found = self._any(item, sides[0]) if len(sides) == 1 else self._all(item, sides)
            if not found:
                if len(sides) > 1 and self._is_too_common(sides):
                    return Match([], rule.describe([side[0] for side in sides]), doubts, too_many=True)
                continue
            records = list(found)
            on = rule.describe(found[records[0]])
            if not (len(records) == 1 and records[0].digest == item.digest):
                related, doubt = self._borne_out(item, records, rule, found[records[0]][0])
                if not related:
                    doubts += (f"Not matched on {on}. {doubt}",)
                    continue
                if related is not records:
                    records, on = related, rule.describe(found[related[0]])
            if len(records) > 1:
                records = [held for held in records if not held.deleted] or records
            return Match(records[:MAX_CANDIDATES], on, doubts, len(sides) > 1 and self._is_too_common(sides))
        if not has_every_key:
            raise NotLookedUpError
        if self.identical and (records := self.records.holders(item.keys[-1])):
            # One that has the content now comes before one that used to.
            best = min(records, key=lambda held: (held.digest != item.digest, held.deleted, held.label))
            return Match([best], IDENTICAL)
        return Match([], "", doubts) if doubts else NO_MATCH

    def _deletes(self, item: Incoming) -> bool:
        return item.is_delete or self.deletes_all

    def _any(self, item: Incoming, keys: list[str]) -> dict[Held, list[str]]:
        """The records that have one of the keys, each with the first that it has."""
        found: dict[Held, list[str]] = {}
        for key in keys:
            for held in self.records.holders(key):
                if held.record_type == item.record_type and held not in found:
                    found[held] = [key]
        return found

    def _all(self, item: Incoming, sides: Keys) -> dict[Held, list[str]]:
        """The records that have a key of every comparison, each with those keys."""
        found = {}
        for held in self._any(item, self._rarest(sides)):
            keys = [next((key for key in side if self.records.has_key(held, key)), "") for side in sides]
            if all(keys):
                found[held] = keys
        return found

    def _is_too_common(self, sides: Keys) -> bool:
        return any(len(self.records.ids.get(key, ())) >= MAX_TO_NARROW for key in self._rarest(sides))

    def _borne_out(self, item: Incoming, records: list[Held], rule: Rule, key: str) -> tuple[list[Held], str]:
        """The records that are not plainly unrelated, whatever their numbers say, and if there are none, why."""
        is_authority = item.record_type == AUTHORITY
        checks_lccn = not rule.is_ours and (self._deletes(item) or (rule.is_doubted and not rule.is_lccn))
        if is_authority and checks_lccn and not (records := self._same_lccn(item, records)):
            return [], "The record with that number has another LCCN."
        if not rule.is_doubted or (is_authority and rule.is_lccn):
            return records, ""
        label = self.prepared(item).label
        value = key.removeprefix(rule.sides[0].prefix).rpartition(")")[2]
        if len(records) >= MAX_CANDIDATES or (rule.is_control_number and not any(map(str.isdigit, value))):
            related = [held for held in records[:MAX_CANDIDATES] if titles.are_same(label, held.label)]
        elif is_authority:  # A heading may change beyond recognition.
            return records, ""
        else:
            likeness = {held: titles.likeness(label, held.label) for held in records}
            needed = 0 if all(likeness.values()) else 0.5
            related = [held for held in records if likeness[held] > needed]
        return related, "" if related else _reused(records, "heading" if is_authority else "title")

    def _same_lccn(self, item: Incoming, records: list[Held]) -> list[Held]:
        """A deleted authority's other numbers may have passed to its successor, which must stay live."""
        incoming = stored.decode(self.prepared(item).data)
        if not (wanted := set(LCCN.values(incoming))):
            return records
        if not self._deletes(item):
            wanted.update(CANCELLED_LCCN.values(incoming))
        numbers = {held: LCCN.values(self.records.content(held)) for held in records}
        return [held for held in records if not numbers[held] or wanted.intersection(numbers[held])]


def _reused(records: list[Held], name_of_label: str) -> str:
    others = f" and {len(records) - 1} or more others" if len(records) > 1 else ""
    return (
        f"That number is on a record with a different {name_of_label}, "
        f"“{records[0].label}”{others}, so its supplier may have reused it."
    )
