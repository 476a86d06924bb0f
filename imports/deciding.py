"""Deciding what becomes of each record of a batch, in file order."""

from catalog import linking
from catalog.edits.editor import Editor
from catalog.edits.log import Entry, Stored
from catalog.edits.models import Outcome
from catalog.keys import AUTHORITY, BIB
from catalog.marc import stored
from catalog.marc.reading import pack
from catalog.marc.record import Record
from catalog.store import Change
from catalog.store.preparation import Plan, Prepared, as_deleted, content_digest, prepare
from common.bulk import using_indexes
from imports.batches import Batch, Original
from imports.incoming import Incoming, Reader
from imports.matching import IDENTICAL, MAX_TO_NARROW, Match, Matcher
from imports.profiles.merging import is_older, merge, protector
from imports.suppliers.ledger import Ledger, Result
from imports.suppliers.withdrawing import withdrawal_outcome
from imports.working_set import Held
from jobs.run import Step

# Plain strings, since reading an enumeration's member is slow for something done to every record.
CREATED, UPDATED, UNCHANGED = Outcome.CREATED.value, Outcome.UPDATED.value, Outcome.UNCHANGED.value
NOT_LOADED = frozenset({Outcome.SKIPPED.value, Outcome.AMBIGUOUS.value, Outcome.FAILED.value})
UNUSED = "No bib uses this authority, and the profile creates only those that one does."
UNWANTED = "The library deleted this record, and that stands. Restore it to take this supplier’s updates again."
ALREADY_WITHDRAWN = "This supplier had already withdrawn the record."


class Decider:
    """One batch on its way in."""

    def __init__(
        self, batch: Batch, items: list[Incoming], reader: Reader, plan: Plan, record_set_id: int | None
    ) -> None:
        self.original = Original(batch, reader, plan)
        self.record_set_id = record_set_id
        self._used: dict[int, bool] = {}
        self.items = items
        self.reader = reader
        self.plan = plan
        self.action = reader.profile.action

    @using_indexes()
    def apply(self, editor: Editor, step: Step) -> None:
        self.matcher = Matcher(self.items, self.reader, self.original.prepared)
        self.records = self.matcher.records
        self.ledger = Ledger(self.records, self.record_set_id, editor.job_id)
        self.matcher.copies = self.ledger.last_copies
        self.withdrawn = 0
        entries = []
        for item in self.items:
            entry = Entry(item.record_type, warnings=item.warnings)
            entry.outcome = self._decide(item, entry)
            # Unused authorities are most of a national file. Logging their bytes would undo the saving in space.
            if item.warnings or (entry.outcome in NOT_LOADED and entry.reason != UNUSED):
                entry.original = pack([self.original.frame(item)])
            if not entry.label and item.record_type:
                entry.label = self.original.prepared(item).label
            entries.append(entry)
        self._control_headings(entries)
        editor.apply(step, entries)
        self.ledger.save()
        if keyless := sum(item.lacks_match_keys and not item.refusal for item in self.items):
            editor.count(step, without_match_keys=keyless)
        if self.record_set_id:
            editor.count(step, withdrawn=self.withdrawn)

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
        elif item.record_type == AUTHORITY and self.action.only_used_authorities and not self._is_used(item):
            entry.reason = UNUSED
            return Outcome.SKIPPED
        else:
            held = self.records.create(self.original.prepared(item))
            self.ledger.created(held)
            entry.change, entry.label = held.change, held.label
            return CREATED
        entry.unmatched = True
        return Outcome.SKIPPED

    def _is_used(self, item: Incoming) -> bool:
        """Whether a bib uses this authority. The first call looks up the whole batch."""
        if item.position not in self._used:
            asked = {
                each.position: each.prepared for each in self.items if each.record_type == AUTHORITY and each.prepared
            }
            asked = {key: each for key, each in asked.items() if key not in self._used}
            asked[item.position] = self.original.prepared(item)
            used = linking.used_by_bibs([*asked.values()])
            self._used |= {position: number in used for number, position in enumerate(asked)}
        return self._used[item.position]

    def _matched(self, item: Incoming, held: Held, entry: Entry) -> str:
        action = self.action
        if action.on_match == "skip":
            entry.reason = "A record matches, and the profile leaves matched records alone."
            return Outcome.SKIPPED
        if item.is_delete or action.on_match == "delete":
            return self._delete(item, held, entry)
        # An identical bib may yet gain a $0, which is found out once the batch is decided.
        may_gain = action.write_identifiers and item.record_type == BIB
        is_same = held.digest == item.digest
        if is_same and self.ledger.is_plain(held):
            if not (may_gain or self.record_set_id):
                return UNCHANGED
        elif is_same and item.may_have_uuid:
            self.original.prepared(item)
        is_ours = bool(item.prepared and self.records.has_uuid_of(held, item.prepared))
        is_whole = is_ours or (action.replace_whole and not is_same)
        if held.deleted and not is_whole and self.ledger.is_unwanted(held, self._record(item)):
            entry.reason = UNWANTED
            return Outcome.SKIPPED
        if not (is_whole or held.deleted) and (copy := self.ledger.sent_before(held, item.digest)):
            if may_gain:
                self._write(held, prepare(self.records.content(held), self.plan, record_type=BIB), entry)
            # It confirms only what this supplier brought, and so leaves others' later changes to be undone.
            entry.subject, entry.slot = copy.at, copy.slot
            return UPDATED if may_gain else UNCHANGED
        if entry.matched_on == IDENTICAL and held.digest != item.digest and not (held.deleted or self.record_set_id):
            entry.reason = "The stored record had this content until an import or authority control changed it."
            return UNCHANGED
        if self._is_older(item, held, entry):
            return Outcome.SKIPPED
        incoming = self.original.prepared(item)
        if is_ours:
            result = self.ledger.library_edit(held, self._record(item), action)
        else:
            result = self.ledger.update(held, incoming, action)
        entry.warnings += tuple(result.conflicts)
        entry.slot = result.sent.slot if result.sent else None
        new = self._prepared(result.record, held) if result.record else incoming
        if may_gain and not new:
            new = prepare(self.records.content(held), self.plan, record_type=BIB)
        if held.deleted:
            entry.reason = "The record had been deleted, and is live again."
        self._write(held, new if new and (may_gain or new.digest != held.digest) else None, entry, result)
        return UPDATED if entry.change else UNCHANGED

    def _delete(self, item: Incoming, held: Held, entry: Entry) -> str:
        if held.deleted:
            entry.reason = "The record was already deleted."
            return UNCHANGED
        if self._is_older(item, held, entry):
            return Outcome.SKIPPED
        incoming = self.original.prepared(item)
        # An authority's delete says in 682 what replaces it, whereas a bib's is often a stub.
        if item.record_type == AUTHORITY and item.is_delete:
            old, new = self.records.content(held), self._record(item)
            self._write(held, self._prepared(merge(old, new, self.action), held), entry)
        elif (
            (item.record_type == AUTHORITY and not self.record_set_id)
            or self.action.replace_whole
            or self.records.has_uuid_of(held, incoming)
        ):
            self._write(held, self._prepared(as_deleted(self.records.content(held)), held), entry)
        else:
            if not (result := self.ledger.deletion(held, delete := self._record(item))):
                entry.subject = Stored(held.id) if held.id else entry.subject
                is_repeat = self.ledger.has_withdrawn(held, delete)
                entry.reason = ALREADY_WITHDRAWN if is_repeat else self.ledger.about_stranger(held, delete)
                return UNCHANGED if is_repeat else Outcome.SKIPPED
            assert result.record
            self._write(held, self._prepared(result.record, held), entry, result)
        self.withdrawn += 1
        return withdrawal_outcome(held, entry)

    def _is_older(self, item: Incoming, held: Held, entry: Entry) -> bool:
        if not (self.action.skip_older and is_older(new := self._record(item), self.ledger.last_sent(held, new))):
            return False
        entry.reason = "Its 005 is older than that of the stored record."
        return True

    def _prepared(self, record: Record, held: Held) -> Prepared | None:
        """The record prepared for the store, or None if its digest shows that it is already stored."""
        data = stored.encode(record)
        return None if content_digest(data) == held.digest else prepare(record, self.plan, data, held.record_type)

    def _write(self, held: Held, new: Prepared | None, entry: Entry, result: Result | None = None) -> None:
        entry.change = held.changed_to(new) if new else None
        if result:
            self.ledger.note(held, result, entry.change)
        if entry.change:
            self.records.update(held, entry.change)

    def _record(self, item: Incoming) -> Record:
        return stored.decode(self.original.prepared(item).data)


def _stored_id(change: Change) -> int | None:
    """None for a record that this batch creates."""
    while isinstance(change.target, Change):
        change = change.target
    return change.target
