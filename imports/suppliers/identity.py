"""Which of a record's stored copies an incoming one follows on from."""

from collections.abc import Sequence

from catalog.keys import OCLC_NUMBER
from catalog.marc.record import Record
from imports.suppliers.copies import Supplier


def own_copy(
    sender: Supplier, new: Record, stored: Sequence[tuple[Supplier, bool, Record]], *, deletes: bool
) -> int | None:
    """The index of the sender's copy in `stored`, a list of each copy's supplier, liveness and content."""
    same_supplier = [n for n, (supplier, _, _) in enumerate(stored) if supplier.is_same(sender)]
    live = [n for n, (_, is_live, _) in enumerate(stored) if is_live]
    # A file may be loaded with its set's name one week and without it the next, and agencies in 035 come and go.
    renamed = [n for n in live if not (sender.record_set_id and stored[n][0].record_set_id)]
    candidates = (
        *(n for n in same_supplier if _number(stored[n][2]) == _number(new)),
        *(n for n in renamed if _is_same_item(stored[n][2], new, deletes and not sender.record_set_id)),
        *(n for n in same_supplier if n in live and (deletes or _is_renumbered(stored[n][2], new))),
    )
    return next(iter(candidates), None)


def _number(record: Record) -> str:
    return (record.first("001") or "").strip()


def _addresses(record: Record) -> set[str]:
    return set(record.values("856", "u"))


def _is_same_item(old: Record, new: Record, is_stub: bool) -> bool:
    """The same 003 and 001, and links to the same site: a library and its vendor may both send one OCLC record."""
    agencies = {agency for each in (old, new) if (agency := (each.first("003") or "").strip().lower())}
    if len(agencies) > 1 or _number(old) != _number(new):
        return False
    ours, theirs = ({each.partition("://")[2].partition("/")[0].lower() for each in _addresses(r)} for r in (old, new))
    return old.fields == new.fields or (bool(_number(new)) and (is_stub or not agencies or not ours.isdisjoint(theirs)))


def _is_renumbered(old: Record, new: Record) -> bool:
    """Whether `new` replaces `old`. With a new 001 and new links it is a second record, as for another platform."""
    ours, theirs = _addresses(old), _addresses(new)
    if not (ours and theirs and _number(old) and _number(new)) or not ours.isdisjoint(theirs):
        return True
    # OCLC's own number changes with a merge, which is how the two were matched.
    return all(
        OCLC_NUMBER.values(Record("", [f for f in each.fields if f[0] in ("001", "003")])) for each in (old, new)
    )
