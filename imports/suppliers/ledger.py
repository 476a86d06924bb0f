"""What one batch's records become, given who supplied them before, and the copies that it then has to save."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from catalog.edits import history
from catalog.edits.log import Stored
from catalog.keys import AUTHORITY
from catalog.marc import stored
from catalog.marc.record import Field, Record
from catalog.marc.suppression import is_suppressed, with_suppression
from catalog.store import Change, lookups
from catalog.store.preparation import Prepared, as_deleted, content_digest
from imports.models import RecordSet
from imports.profiles.actions import ActionSpec
from imports.profiles.merging import merge
from imports.suppliers import copies
from imports.suppliers.copies import Copy, Row, Supplier, agency_of
from imports.suppliers.identity import own_copy
from imports.suppliers.merging import Merge
from imports.working_set import Held, WorkingSet


class Result(NamedTuple):
    # None if the record is to be just what was sent.
    record: Record | None
    # The record's copies afterwards. The sender's has yet to be given its `at`.
    copies: list[Copy]
    sent: Copy | None = None
    conflicts: Sequence[str] = ()
    # A deleted record keeps its copies as they are, for when it comes back.
    deletes: bool = False


class Ledger:
    def __init__(self, records: WorkingSet, record_set_id: int | None, job_id: int) -> None:
        self.records = records
        self.record_set = Supplier(record_set_id) if record_set_id else None
        self.record_set_id = record_set_id
        self.job_id = job_id
        self._copies: dict[Held, list[Copy]] = {}
        self._contents: dict[tuple[int, int], bytes] = {}
        self._corrected: dict[int, dict[Field, Field]] = {}
        # Rows to save, each with its record as merged, before authority control corrected any headings.
        self._unsaved: list[tuple[Row, Prepared | None]] = []
        self._asked, self._plain = {0}, set[int]()
        self._unwanted: dict[int, bool] = {}
        self._names: dict[Supplier, str] = {}
        self._superseding: list[Stored | Change] = []

    def sender_of(self, record: Record) -> Supplier:
        return self.record_set or Supplier(None, agency_of(record))

    def sent_before(self, held: Held, digest: bytes) -> Copy | None:
        """The sender's last copy, if it has this digest. Equal content implies the same agency."""
        for each in self._of(held):
            if each.live and each.digest == digest and self.record_set_id in (None, _set_of(each)):
                return each
        return None

    def created(self, held: Held) -> None:
        if self.record_set:
            assert held.change
            self._copies[held] = [Copy(self.record_set, held.digest, held.change)]
            self._unsaved.append((Row(self._copies[held][0], has_digest=False), None))

    def update(self, held: Held, new: Prepared, action: ActionSpec) -> Result:
        before = self._of(held)
        is_authority = held.record_type == AUTHORITY
        is_plain = len(before) == 1 and before[0].digest == held.digest and not before[0].marc
        if (
            is_plain
            and not (before[0].is_saved or action.has_field_rules or action.replace_whole)
            and self._is_sender(held, before[0], new)
        ):
            sent = Copy(before[0].supplier, new.digest, before[0].at)
            return Result(None, [sent], sent)
        incoming = stored.decode(new.data)
        own, sender = self._own(held, incoming), self.sender_of(incoming)
        if own and not self.record_set and self._supplier(held, own).record_set_id:
            sender = self._supplier(held, own)
        others = [each for each in before if each is not own]
        if action.only_fields:
            return self._update_listed(held, incoming, action, own, others)
        sent = Copy(sender, new.digest, held.reference, rank=own.rank if own else 0)
        sent.slot = own.slot if own else max(each.slot for each in before) + 1
        record, conflicts = None, list[str]()
        if action.replace_whole or (is_authority and held.deleted) or self.records.is_generated(held):
            others = [replace(each, live=False) for each in others]
            sent.rank = self._top_rank(held) + 1
        elif not (own and is_plain):
            others = [replace(each, live=False) for each in others] if held.deleted else others
            record, conflicts = self._merged(held, incoming, sent, own, others)
        if action.protections:
            record = merge(self.records.content(held), record or incoming, action)
        if not (own and is_plain) or action.replace_whole:
            record = self._keeping_suppression(held, record, incoming)
        if record and record.fields == incoming.fields and record.leader[5:10] == incoming.leader[5:10]:
            record = None
        sent.marc = new.data if record else None
        return Result(record, [*others, sent], sent, conflicts)

    def _is_sender(self, held: Held, copy: Copy, new: Prepared) -> bool:
        """The fast path of `_own`, which decodes nothing: the same set, 001 and 003."""
        if _set_of(copy) != self.record_set_id:
            return False
        if held.record_type == AUTHORITY:
            return True
        numbers = stored.control_numbers(new.data)
        return all(numbers) and numbers == stored.control_numbers(self.records.data(held))

    def _merged(
        self, held: Held, new: Record, sent: Copy, own: Copy | None, others: list[Copy]
    ) -> tuple[Record, list[str]]:
        every = self._of(held)
        merging = self._merge(held)
        live = [self._content(held, each) for each in others if each.live]
        describer = max(every, key=lambda each: each.rank)
        is_described = describer is own or any(each.live and each.rank == describer.rank for each in others)
        if own and own.live and is_described:
            record = merging.with_changes(self._content(held, own), new, live, describes=describer is own)
            dead = [self._content(held, each) for each in others if held.deleted]
            record.fields = [f for f in record.fields if all(f not in merging.links_only_of(d, [new]) for d in dead)]
        else:
            dead = [
                self._content(held, each) for each in (*others, *filter(None, [own])) if each is own or not each.live
            ]
            gone = [
                field
                for copy in dead
                for field in merging.links_only_of(copy, live)
                if field in copy.fields or field not in new.fields
            ]
            record = merging.with_first_copy(new, self._content(held, describer), gone)
            sent.rank = describer.rank + 1
        if held.deleted:
            record.leader = f"{record.leader[:5]}{new.leader[5]}{record.leader[6:]}"
        return record, merging.conflicts

    def _update_listed(
        self, held: Held, new: Record, action: ActionSpec, own: Copy | None, others: list[Copy]
    ) -> Result:
        """Update only the profile's listed fields. From a new supplier, that counts as a local edit."""
        record = merge(self.records.content(held), new, action)
        if not own:
            return Result(record, others)
        data = stored.encode(merge(self._content(held, own), new, action))
        sent = replace(own, supplier=self._supplier(held, own), digest=content_digest(data), marc=data, is_saved=False)
        return Result(record, [*others, sent], sent)

    def library_edit(self, held: Held, new: Record, action: ActionSpec) -> Result:
        record = merge(self.records.content(held), new, action) if action.has_field_rules else None
        return Result(self._keeping_suppression(held, record, new), self._of(held))

    def _keeping_suppression(self, held: Held, record: Record | None, new: Record) -> Record | None:
        """An import never lifts a record's suppression."""
        if is_suppressed(self.records.content(held)) and not is_suppressed(record or new):
            return with_suppression(record or new, True)
        return record

    def last_copies(self, held: Held) -> list[Record]:
        return [self._content(held, each) for each in self._of(held)]

    def last_sent(self, held: Held, new: Record) -> Record:
        """What a file's 005 is compared with: its sender's last copy, since a local edit has its own date."""
        own = self._own(held, new)
        return self._content(held, own) if own else self.records.content(held)

    def deletion(self, held: Held, delete: Record) -> Result | None:
        """Withdraw the sender's copy, or return None if it has none."""
        own = self._own(held, delete, deletes=True)
        return self.withdrawal(held, [own.slot] if own else [])

    def withdrawal(self, held: Held, slots: Collection[int]) -> Result | None:
        """Withdraw these copies, or return None if none is live. The bib is deleted with its last copy."""
        before = self._of(held)
        if not (own := [each for each in before if each.live and each.slot in slots]):
            return None
        others = [each for each in before if not any(each is leaving for leaving in own)]
        if not any(each.live for each in others):
            return Result(as_deleted(self.records.content(held)), before, deletes=True)
        merging, live = self._merge(held), [self._content(held, each) for each in others if each.live]
        gone = {field for each in own for field in merging.links_only_of(self._content(held, each), live)}
        record = Record(merging.current.leader, [field for field in merging.current.fields if field not in gone])
        return Result(record, [*others, *(replace(each, live=False) for each in own)])

    def is_unwanted(self, held: Held, new: Record) -> bool:
        """Whether the library deleted the record while this sender supplied it. Another supplier may bring it back."""
        if held.change or self.records.is_generated(held):
            return False
        if held.id not in self._unwanted:
            deleted = {each.id for each in self.records.stored() if self.records.summary(each).deleted}
            self._unwanted |= history.deleted_by_library(deleted - self._unwanted.keys())
        return self._unwanted[held.id] and bool((own := self._own(held, new)) and own.live)

    def has_withdrawn(self, held: Held, delete: Record) -> bool:
        return bool(self._own(held, delete, deletes=True))

    def about_stranger(self, held: Held, delete: Record) -> str:
        names = ", ".join(dict.fromkeys(self._name(self._supplier(held, each)) for each in self._of(held) if each.live))
        sender = self._name(self.sender_of(delete))
        return f"This delete comes from {sender}, which never supplied the record. It is from {names}."

    def is_plain(self, held: Held) -> bool:
        """Whether the record is exactly its only supplier's last copy, so that equal content needs no write."""
        if held.id not in self._asked:
            heads = [self.records.summary(each) for each in self.records.stored() if each.id not in self._asked]
            self._asked.update(each.id for each in heads)
            self._plain |= copies.plain_ones(heads)
        return held.id in self._plain and not held.change

    def note(self, held: Held, result: Result, change: Change | None) -> None:
        """Call this before the working set is given the change, if there is one."""
        before, sent = self._of(held), result.sent
        if sent:
            sent.at = change or held.reference
        if not (result.deletes or _needs_no_row(before, result, change)):
            # The copies can no longer be derived from the last imported version, so each needs a row.
            for each in before:
                if not each.is_saved:
                    each.supplier, each.is_saved = self._supplier(held, each), True
                    self._unsaved.append((Row(each, has_digest=True), None))
            for each in result.copies:
                if not any(each is earlier for earlier in before):
                    if each is not sent:
                        each.supplier, each.marc = self._supplier(held, each), stored.encode(self._content(held, each))
                        each.at = change or held.reference
                    each.is_saved = True
                    job_id = None if change else self.job_id
                    self._unsaved.append(
                        (Row(each, True, job_id), change.prepared if change and each is sent else None)
                    )
            self._superseding.append(held.reference)
        self._copies[held] = result.copies

    def save(self) -> None:
        """Call this once the batch's changes are written."""
        rows = []
        for row, merged in self._unsaved:
            if isinstance(change := row.copy.at, Change) and merged:
                if not change.changed:  # The version that this job found can be undone on its own, so keep the copy.
                    row.copy.marc = row.copy.marc or merged.data
                    row = row._replace(job_id=self.job_id)
                if row.copy.marc and change.changed and change.prepared is not merged:
                    row.copy.marc = _with_corrections(row.copy.marc, merged, change.prepared)
            rows.append(row)
        if rows:
            copies.save(rows, {each.record_id for each in self._superseding})

    def _of(self, held: Held) -> list[Copy]:
        if held not in self._copies:
            if not held.id:
                assert held.change
                return self._copies.setdefault(held, [Copy(None, held.digest, held.change)])
            wanted = [each for each in self.records.stored() if each not in self._copies]
            found = copies.load([self.records.summary(each) for each in wanted])
            self._copies |= {each: found[each.id] for each in wanted}
        return self._copies[held]

    def _own(self, held: Held, new: Record, *, deletes: bool = False) -> Copy | None:
        """The sender's last copy."""
        before = self._of(held)
        if held.record_type == AUTHORITY:
            last = max(before, key=lambda each: (each.live, each.rank))
            return None if deletes and _set_of(last) != self.record_set_id else last
        known = [(self._supplier(held, each), each.live, self._content(held, each)) for each in before]
        place = own_copy(self.sender_of(new), new, known, deletes=deletes)
        return None if place is None else before[place]

    def _supplier(self, held: Held, copy: Copy) -> Supplier:
        copy.supplier = copy.supplier or Supplier(None, agency_of(self._content(held, copy)))
        return copy.supplier

    def _content(self, held: Held, copy: Copy) -> Record:
        if copy.marc:
            return stored.decode(copy.marc)
        if isinstance(copy.at, Change):
            return stored.decode(copy.at.prepared.data)
        if copy.at.version == held.version:
            return self.records.stored_content(held)
        if (key := (held.id, copy.at.version or 0)) not in self._contents:
            older = ((h, each.at) for h, its in self._copies.items() for each in its if not each.marc)
            wanted = {(h.id, at.version or 0) for h, at in older if isinstance(at, Stored) and at.version != h.version}
            self._contents |= lookups.version_contents({key, *wanted} - self._contents.keys())
        return stored.decode(stored.remove_identifiers(self._contents[key]))

    def _merge(self, held: Held) -> Merge:
        if held.id and held.id not in self._corrected:
            ids = [each.id for each in self.records.stored() if each.id not in self._corrected]
            self._corrected |= {key: {} for key in ids} | history.corrected_fields(ids)
        every = (self._content(held, each) for each in self._of(held))
        return Merge(self.records.content(held), every, self._corrected.get(held.id, {}))

    def _top_rank(self, held: Held) -> int:
        return max(each.rank for each in self._of(held))

    def standing(self, held: Held) -> tuple[list[Supplier], list[Field]]:
        """For the record's page: its suppliers, the one that gave its description first, and its local fields."""
        every = sorted(self._of(held), key=lambda each: -each.rank)
        suppliers = dict.fromkeys(self._supplier(held, each) for each in every if each.live)
        return [*suppliers], self._merge(held).local_fields

    def _name(self, supplier: Supplier) -> str:
        if supplier not in self._names:
            set_id = supplier.record_set_id
            self._names[supplier] = f"the set “{RecordSet.objects.get(pk=set_id)}”" if set_id else supplier.agency
        return self._names[supplier]


def _needs_no_row(before: list[Copy], result: Result, change: Change | None) -> bool:
    """Whether the supplier and its copy can be derived from the last imported version, with no `Supply` row."""
    old, sent = before[0], result.sent
    if not sent or len(result.copies) > 1 or sent.marc or old.is_saved or _set_of(sent) != _set_of(old):
        return False
    return bool(change) or sent.digest == old.digest


def _set_of(copy: Copy) -> int | None:
    return copy.supplier.record_set_id if copy.supplier else None


def _with_corrections(copy: bytes, merged: Prepared, written: Prepared) -> bytes:
    """The headings that were corrected on the way in are still the supplier's."""
    pairs, record = history.paired_fields(stored.decode(merged.data), stored.decode(written.data)), stored.decode(copy)
    return stored.encode(Record(record.leader, [pairs.get(field, field) for field in record.fields]))
