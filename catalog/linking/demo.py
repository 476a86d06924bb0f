"""Invented records that give the review list one heading of each common kind."""

from accounts.models import User
from catalog import store
from catalog.marc.record import BIB_LEADER, DELIMITER, Record
from catalog.store.preparation import prepare

HEADINGS = {
    "n2099100001": ["100 1 $aQuill, Nora", "670   $aThe heron's winter, 2019:$btitle page"],
    "n2099100002": ["100 1 $aAshgrove, Edmund,$d1871-1940", "400 1 $aWayfarer,$d1871-1940"],
    "n2099100003": ["110 2 $aSaltmouth Rowing Club"],
    "n2099100004": ["110 2 $aSaltmouth Rowing-Club"],
    "sh2099100001": ["150   $aGrey Heron (Fictitious character)"],
    "sh2099100002": ["150   $aFerries and ferrymen"],
    "sh2099100003": ["150   $aCable ferries"],
    "sh2099100004": ["150   $aFerry operators"],
}
BIBS = {
    "The heron's winter": ["100 1 $aQuill, Nora,$eauthor.", "650  0$aGrey Heron (Fictitious character)$vFiction."],
    "Across the narrows": ["100 1 $aWayfarer,$d1871-1940.", "650  0$aFerries and ferrymen$xHistory."],
    "A century of regattas": ["110 2 $aSaltmouth Rowing Club.", "650  0$aRegattas.", "700 1 $aQuill, Nora,$eeditor."],
}
SPLIT_NOTE = "682   $iThis heading has been replaced by$aCable ferries$iand$aFerry operators."


def load(admin: User) -> None:
    ids = dict(zip(HEADINGS, _write(*((_authority(*each), None) for each in HEADINGS.items())), strict=True))
    _write(*((_record(BIB_LEADER, sorted([f"245 10$a{title}.", *lines])), None) for title, lines in BIBS.items()))
    retyped, split = "sh2099100001", "sh2099100002"
    _write(
        (_authority(retyped, ["100 0 $aGrey Heron$c(Fictitious character)"], "c"), ids[retyped]),
        (_authority(split, [*HEADINGS[split], SPLIT_NOTE], "s"), ids[split]),
    )


def _record(leader: str, lines: list[str]) -> Record:
    return Record(leader, [(line[:3], line[4:].replace("$", DELIMITER)) for line in lines])


def _authority(number: str, lines: list[str], status: str = "n") -> Record:
    fixed = "008 240115n| azannaabn          |a aaa      "
    return _record(f"00000{status}z  a2200000n  4500", [f"001 {number}", fixed, f"010   $a{number}", *lines])


def _write(*records: tuple[Record, int | None]) -> list[int]:
    plan = store.current_plan()
    changes = [store.Change(prepare(record, plan), target) for record, target in records]
    store.write(changes, None)
    return [change.record_id for change in changes]
