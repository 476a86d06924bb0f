"""Finding the stored record that an incoming one stands for."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from catalog.keys import AUTHORITY, CANCELLED_LCCN, LCCN
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.store.preparation import Prepared
from imports import differences, titles
from imports.criteria import Keys, Rule
from imports.descriptions import Description, look_alike
from imports.differences import Trust
from imports.incoming import Incoming, Reader
from imports.working_set import Held, NotLookedUpError, WorkingSet

# A key that this many records share is a placeholder, and identifies none of them.
MAX_CANDIDATES = 20
# The same for the rarest of several comparisons, which the others may still narrow down.
MAX_TO_NARROW = 200
# This many records of a batch may each look up their remaining keys. After that, the whole batch does so at once.
_FEW_SURPRISES = 20
IDENTICAL = "Identical content"

# Records, each with the keys that it was found by: one for each comparison.
Found = dict[Held, list[str]]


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
        # A record's suppliers' last copies, where they differ from it. The caller sets this.
        self.copies: Callable[[Held], Iterable[Record]] = lambda held: ()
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
            # The first rule gave no match after all, so look up the other keys.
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
        doubts: dict[Held, str] = {}
        has_every_key = item.prepared is not None or not item.slots
        for rule, sides in self.criteria[item.record_type].by_rule(item.keys, item.slots):
            if self._deletes(item) and not rule.takes_deletes:
                continue
            found = self._any(item, sides[0]) if len(sides) == 1 else self._all(item, sides)
            too_many = len(sides) > 1 and self._is_too_common(sides)
            if not found:
                if too_many:
                    return Match([], rule.describe([side[0] for side in sides]), (*doubts.values(),), too_many=True)
                continue
            records = list(found)
            is_unchanged = len(records) == 1 and records[0].digest == item.digest
            if not (is_unchanged or (records := self._borne_out(item, found, rule, doubts))):
                continue
            if rule.is_former and (earlier := self._identical(item)) and earlier.records == records:
                # Reloading a record from before an OCLC merge must not reverse the merge.
                return earlier
            if len(records) > 1:
                records = [held for held in records if not held.deleted] or records
            warnings = tuple(doubts[held] for held in doubts if held not in records) if doubts else ()
            return Match(records[:MAX_CANDIDATES], rule.describe(found[records[0]]), warnings, too_many)
        if not has_every_key:
            raise NotLookedUpError
        return self._identical(item) or (Match([], "", (*doubts.values(),)) if doubts else NO_MATCH)

    def _identical(self, item: Incoming) -> Match | None:
        if not (self.identical and (records := self.records.holders(item.keys[-1]))):
            return None
        # One that has the content now comes before one that used to.
        best = min(records, key=lambda held: (held.digest != item.digest, held.deleted, held.label))
        return Match([best], IDENTICAL)

    def _deletes(self, item: Incoming) -> bool:
        return item.is_delete or self.deletes_all

    def _any(self, item: Incoming, keys: list[str]) -> Found:
        """The records that have one of the keys, each with the rarest that it has."""
        found: Found = {}
        # A number that a whole collection cites must not hide the one that names a record.
        for key in keys if len(keys) == 1 else sorted(keys, key=lambda key: len(self.records.holders(key))):
            for held in self.records.holders(key):
                if held.record_type == item.record_type and held not in found:
                    found[held] = [key]
        return found

    def _all(self, item: Incoming, sides: Keys) -> Found:
        """The records that have a key of every comparison, each with those keys."""
        found = {}
        for held in self._any(item, self._rarest(sides)):
            keys = [next((key for key in side if self.records.has_key(held, key)), "") for side in sides]
            if all(keys):
                found[held] = keys
        return found

    def _is_too_common(self, sides: Keys) -> bool:
        return any(len(self.records.ids.get(key, ())) >= MAX_TO_NARROW for key in self._rarest(sides))

    def _borne_out(self, item: Incoming, found: Found, rule: Rule, doubts: dict[Held, str]) -> list[Held]:
        """The found records whose content fits the incoming one. If none does, the reason goes in `doubts`."""
        records = list(found)
        if item.record_type == AUTHORITY:
            checks_lccn = not rule.is_ours and (self._deletes(item) or (rule.is_doubted and not rule.is_lccn))
            if checks_lccn and not (records := self._same_lccn(item, records)):
                reasons = dict.fromkeys(found, differences.OTHER_LCCN)
            elif rule.is_doubted and not rule.is_lccn:
                reasons = self._other_headings(item, {held: found[held] for held in records}, rule)
            else:
                return records
        elif not rule.is_doubted or (len(records) == 1 and self._is_plain_revision(item, records[0], rule)):
            return records
        else:
            reasons = self._other_bibs(item, found, rule)
        if related := [held for held, reason in reasons.items() if not reason]:
            return related
        first = next(iter(reasons))
        others = f" and {len(reasons) - 1} or more others" if len(reasons) > 1 else ""
        reason = reasons[first].format(record=f"“{first.label}”{others}")
        doubts.setdefault(first, f"Not matched on {rule.describe(found[first])}. {reason}")
        return []

    def _is_plain_revision(self, item: Incoming, held: Held, rule: Rule) -> bool:
        """The quick answer for nearly every update, for which neither record is decoded."""
        prepared = self.prepared(item)
        return (
            rule.is_control_number
            and prepared.label == held.label != ""
            and look_alike(prepared.data, self.records.data(held))
        )

    def _other_bibs(self, item: Incoming, found: Found, rule: Rule) -> dict[Held, str]:
        """For each record, why it is another bib, or "" if it may be this one."""
        if len(same := [held for held in found if held.digest == item.digest and not held.deleted]) == 1:
            return {same[0]: ""}
        prepared = self.prepared(item)
        incoming = Description(stored.decode(prepared.data), is_stub=self._deletes(item))
        reasons = {}
        for held in list(found)[:MAX_CANDIDATES]:
            trust = _trust(rule, found, held)
            if trust is Trust.NONE and not titles.are_same(prepared.label, held.label):
                reasons[held] = differences.OTHER_TITLE
            else:
                reasons[held] = self._difference(incoming, held, trust)
        # A number that is known to have been reused is little evidence.
        reused = [found[held] for held, reason in reasons.items() if reason == differences.OTHER_TITLE]
        for held, reason in reasons.items():
            if not reason and found[held] in reused and titles.likeness(prepared.label, held.label) <= titles.HALF:
                reasons[held] = differences.OTHER_TITLE
        return reasons

    def _difference(self, incoming: Description, held: Held, trust: Trust) -> str:
        reasons = (differences.between(incoming, Description(record), trust) for record in self._with_copies(held))
        return first if (first := next(reasons)) and all(reasons) else ""

    def _other_headings(self, item: Incoming, found: Found, rule: Rule) -> dict[Held, str]:
        """`_other_bibs` for authorities. Under a trusted number, a heading may change entirely."""
        prepared = self.prepared(item)
        reasons = {}
        for held in found:
            trust = _trust(rule, found, held)
            if trust is Trust.NONE:
                agrees = titles.are_same(prepared.label, held.label)
            else:
                agrees = trust is not Trust.BARE or any(
                    differences.headings_agree(stored.decode(prepared.data), record)
                    for record in self._with_copies(held)
                )
            reasons[held] = "" if agrees else differences.OTHER_HEADING
        return reasons

    def _with_copies(self, held: Held) -> Iterator[Record]:
        """The record, and then as its suppliers sent it: the library may have corrected the very thing that differs."""
        yield self.records.content(held)
        yield from self.copies(held)

    def _same_lccn(self, item: Incoming, records: list[Held]) -> list[Held]:
        """A deleted authority's other numbers may have passed to its successor, which must stay live."""
        incoming = stored.decode(self.prepared(item).data)
        if not (wanted := set(LCCN.values(incoming))):
            return records
        if not self._deletes(item):
            wanted.update(CANCELLED_LCCN.values(incoming))
        numbers = {held: LCCN.values(self.records.content(held)) for held in records}
        return [held for held in records if not numbers[held] or wanted.intersection(numbers[held])]


def _trust(rule: Rule, found: Found, held: Held) -> Trust:
    value = found[held][0].removeprefix(rule.sides[0].prefix)
    holders = [*found.values()].count(found[held])
    is_placeholder = rule.is_number and not any(map(str.isdigit, value.rpartition(")")[2]))
    if is_placeholder or holders >= MAX_CANDIDATES:
        return Trust.NONE
    if rule.lacks_agency(value):
        return Trust.BARE
    return Trust.OWN if rule.is_control_number else Trust.SHARED
