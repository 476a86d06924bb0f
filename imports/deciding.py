"""Deciding what becomes of each record of a batch, in file order."""

from functools import cached_property

from catalog import linking
from catalog.edits.log import Entry
from catalog.edits.models import Outcome
from catalog.keys import AUTHORITY, BIB
from catalog.marc import stored
from catalog.marc.reading import Frame, pack
from catalog.marc.record import Record
from catalog.store import Change
from catalog.store.preparation import Plan, Prepared, as_deleted, content_digest, prepare
from common.bulk import using_indexes
from imports.batches import Batch
from imports.incoming import Incoming, Reader
from imports.matching import IDENTICAL, MAX_TO_NARROW, Match, Matcher
from imports.profiles.merging import is_older, merge, protector
from imports.working_set import Held

# Plain strings, since reading an enumeration's member is slow for something done to every record.
CREATED, UPDATED, UNCHANGED = Outcome.CREATED.value, Outcome.UPDATED.value, Outcome.UNCHANGED.value
NOT_LOADED = frozenset({Outcome.SKIPPED.value, Outcome.AMBIGUOUS.value, Outcome.FAILED.value})


class _Source:
    """Goes back to the file for what a batch's reader left out."""

    def __init__(self, batch: Batch, reader: Reader, plan: Plan) -> None:
        self.batch = batch
        self.reader = reader
        self.plan = plan

    def prepared(self, item: Incoming) -> Prepared:
        if item.prepared is None:
            self.reader.complete(item, self.frame(item), self.plan)
        assert item.prepared
        return item.prepared

    def frame(self, item: Incoming) -> Frame:
        return self._frames[item.position - self.batch.first]

    @cached_property
    def _frames(self) -> list[Frame]:
        return self.batch.frames()


class Decider:
    """One batch on its way in. Use it inside the editor's step that applies its entries."""

    def __init__(self, batch: Batch, items: list[Incoming], reader: Reader, plan: Plan) -> None:
        self.source = _Source(batch, reader, plan)
        self.items = items
        self.reader = reader
        self.plan = plan
        self.action = reader.profile.action
        self.merges = not self.action.replaces_whole

    @using_indexes()
    def entries(self) -> list[Entry]:
        self.matcher = Matcher(self.items, self.reader, self.source.prepared)
        self.records = self.matcher.records
        entries = []
        for item in self.items:
            entry = Entry(item.record_type, warnings=item.warnings)
            entry.outcome = self._decide(item, entry)
            if item.warnings or entry.outcome in NOT_LOADED:
                entry.original = pack([self.source.frame(item)])
            if not entry.label and item.record_type:
                entry.label = self.source.prepared(item).label
            entries.append(entry)
        self._control_headings(entries)
        return entries

    def _control_headings(self, entries: list[Entry]) -> None:
        """Keep superseded headings out of bibs, and write $0 if asked. That may leave a bib just as it was."""
        writes_identifiers = self.action.write_identifiers
        outcomes = (UPDATED, CREATED) if writes_identifiers else (UPDATED,)
        changes = [e.change for e in entries if e.record_type == BIB and e.outcome in outcomes and e.change]
        given = [(_stored_id(change), change.prepared) for change in changes]
        corrected = linking.correct_incoming(given, self.plan, writes_identifiers, protector(self.action))
        for number, prepared in corrected.items():
            changes[number].prepared = prepared

    def _decide(self, item: Incoming, entry: Entry) -> str:
        if item.refusal:
            outcome, entry.reason = item.refusal
            return outcome
        match = self.matcher.match(item)
        entry.matched_on = match.on
        if match.doubts:
            entry.warnings += match.doubts
        if match.too_many or len(match.records) > 1:
            return self._ambiguous(match, entry)
        if not match.records:
            return self._unmatched(item, entry)
        held = match.records[0]
        entry.subject = held.reference
        outcome = self._matched(item, held, entry)
        if outcome not in NOT_LOADED:
            entry.label = held.label
        return outcome

    def _ambiguous(self, match: Match, entry: Entry) -> str:
        entry.candidates = [held.reference for held in match.records]
        entry.reason = (
            f"Each of the compared values is in {MAX_TO_NARROW} or more records, too many to choose from."
            if match.too_many
            else "Several records match, so none was changed."
        )
        return Outcome.AMBIGUOUS

    def _unmatched(self, item: Incoming, entry: Entry) -> str:
        if item.is_delete:
            entry.reason = "Leader/05 marks this as a delete, and no record matches it."
        elif self.action.on_no_match == "skip":
            entry.reason = "No record matches, and the profile creates none."
        else:
            held = self.records.create(self.source.prepared(item))
            entry.change, entry.label = held.change, held.label
            return CREATED
        entry.unmatched = True
        return Outcome.SKIPPED

    def _matched(self, item: Incoming, held: Held, entry: Entry) -> str:
        action = self.action
        if action.on_match == "skip":
            entry.reason = "A record matches, and the profile leaves matched records alone."
            return Outcome.SKIPPED
        deletes = item.is_delete or action.on_match == "delete"
        if deletes and held.deleted:
            entry.reason = "The record was already deleted."
            return UNCHANGED
        # An identical bib may yet gain a $0, which is found out once the batch is decided.
        may_gain = action.write_identifiers and item.record_type == BIB and not deletes
        if not deletes and held.digest == item.digest and not may_gain:
            return UNCHANGED
        if entry.matched_on == IDENTICAL and held.digest != item.digest and not held.deleted:
            entry.reason = "The stored record had this content until an import or authority control changed it."
            return UNCHANGED
        if action.skip_older and is_older(self._record(item), self.records.content(held)):
            entry.reason = "Its 005 is older than that of the stored record."
            return Outcome.SKIPPED
        new: Prepared | None
        # A bib's delete is often a stub, whereas an authority's says in 682 what replaces it.
        if deletes and not (item.is_delete and item.record_type == AUTHORITY):
            new = prepare(as_deleted(self.records.content(held)), self.plan, record_type=held.record_type)
        else:
            new = self._merged(item, held) if self.merges else self.source.prepared(item)
        if new is None or new.digest == held.digest:
            if not may_gain:
                return UNCHANGED
            new = new or prepare(self.records.content(held), self.plan, record_type=BIB)
        if held.deleted:
            entry.reason = "The record had been deleted, and is live again."
        self.records.update(held, new)
        entry.change = held.change
        return Outcome.DELETED if deletes else UPDATED

    def _merged(self, item: Incoming, held: Held) -> Prepared | None:
        """None when the merge gives what is stored, which is learnt before any indexing is done."""
        old, incoming = self.records.content(held), self._record(item)
        merged = merge(old, incoming, self.action)
        if merged == incoming:
            return self.source.prepared(item)
        data = stored.encode(merged)
        return None if content_digest(data) == held.digest else prepare(merged, self.plan, data, held.record_type)

    def _record(self, item: Incoming) -> Record:
        return stored.decode(self.source.prepared(item).data)


def _stored_id(change: Change) -> int | None:
    """None for a record that this batch creates."""
    while isinstance(change.target, Change):
        change = change.target
    return change.target
