"""The calendar. Each day's fetches, edits, deliveries and harvests start together, and faults strike among them.

| Day | Besides the title lists that are due, the deliveries and the harvests |
| Monday to Friday | The suppliers' MARC files |
| Tuesday | LC's changes, and often the undo of last week's batch edit |
| Wednesday | A batch edit |
| Thursday | Titles are hidden from readers, and shown again |
| Saturday | A mistake, which Sunday undoes |
"""

import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.year import comparing
from benchmarks.year.faults import Faults
from benchmarks.year.library import Library
from benchmarks.year.model import CHECKED, Edit, Model
from benchmarks.year.outlets import Outlets
from benchmarks.year.sources import Sources
from benchmarks.year.vendors import BROKEN_RECORD, Vendors
from kbapp.drills.ground import Failure

TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = range(1, 7)
LC, STRANGER = "LC", "Trial"
PROFILE = "create-or-update"
# Of the files that vendors send. Every title list is fetched each month, but not every one is new.
BAD_SHARE, NEW_LIST_SHARE = 0.06, 0.3
# Some of the last faults that are planned find nothing to hit.
SPARE_FAULTS, MOST_EXTRA_NIGHTS = 0.1, 30


@dataclass
class Plan:
    weeks: int
    months: int
    lists: int
    suppliers: int
    faults: int
    seed: int


class Year:
    def __init__(self, plan: Plan, library: Library, folder: Path, stack: ExitStack) -> None:
        self.plan, self.library, self.folder = plan, library, folder
        self.days = 7 * plan.weeks
        self.chance, self.model = random.Random(plan.seed), Model()
        self.vendors = Vendors(self.model, self.chance)
        self.sources = Sources(library, folder / "vendors", stack)
        self.outlets = Outlets(library, folder / "consumers", stack)
        # Faults depend on timing, so they must not draw on the seed of the data.
        self.faults = Faults(library, self.sources, self.outlets, random.Random(plan.seed))
        self.packages = [f"Journals {number}" for number in range(plan.lists)]
        # Whether each sends its whole set.
        self.suppliers = {f"Press{chr(ord('A') + number)}": number % 2 == 1 for number in range(plan.suppliers)}
        self.done = Counter[str]()
        self.fetched_today: list[str] = []
        # What someone must look at once today's jobs have stopped.
        self.to_see: list[Callable[[], object]] = []
        self.to_start: list[Callable[[], object]] = []
        self.last_edit: tuple[int, Edit] | None = None
        self.undo_of_mistake = ""
        self.shortest_day = 1.0
        self.comparisons = 0

    def run(self, say: Callable[[str], object]) -> None:
        self._set_up()
        # A day with no edit, so that fetching its files again is all that the restore calls for.
        backup_day = (self.plan.weeks - 1) // 2 * 7 + FRIDAY
        faults = self.plan.faults + 2 + int(self.plan.faults * SPARE_FAULTS)
        for day in range(self.days):
            self.library.note(f"day {day}")
            for _ in range(self._share(faults, day, self.days)):
                self.faults.add()
            self._start(day)
            if day == backup_day:
                self.library.back_up(self.folder / "backup.zip")
            self._finish()
            if day == backup_day:
                self.compare()  # The consumers will start afresh, which would hide what they have missed.
                self._lose_everything_since(self.folder / "backup.zip")
            if day == self.days - 1:
                self._make_up_faults()
            if day == backup_day or day % 28 == 27 or day == self.days - 1:
                self.compare()
                say(f"Day {day + 1}: all equal the model, after {self.faults.by_kind.total()} faults.")

    def _make_up_faults(self) -> None:
        """How many hit depends on timing, which must not decide whether the year passes."""
        for _ in range(MOST_EXTRA_NIGHTS):
            if self.faults.by_kind.total() >= self.plan.faults:
                return
            self.done["extra nights"] += 1
            self.faults.add()
            self.outlets.start()
            self._finish()
        raise Failure(f"Only {self.faults.by_kind.total()} of {self.plan.faults} faults hit running work.")

    def _share(self, total: int, part: int, parts: int) -> int:
        return total * (part + 1) // parts - total * part // parts

    def _set_up(self) -> None:
        for number, package in enumerate(self.packages):
            self.sources.add_address(package, f"{number}.txt", provider=f"Provider {number // 5}", package=package)
        for supplier, is_complete in self.suppliers.items():
            if is_complete:
                self.sources.add_address(
                    supplier, f"{supplier}.mrc", profile=PROFILE, record_set=supplier, complete=True
                )
            else:
                self.sources.add_folder(supplier, profile=PROFILE, record_set=supplier)
        self.sources.add_folder(LC, profile=PROFILE)
        self._send(LC, -1, self.vendors.authorities(new=6 * len(self.suppliers), renamed=0))
        self._finish()
        self.outlets.set_up()

    def _start(self, day: int) -> None:
        self.vendors.taken.clear()
        self.fetched_today.clear()
        weekday = day % 7
        if weekday == TUESDAY:
            self._send(LC, day, self.vendors.authorities(new=2, renamed=4))
            self._undo_edit()
        elif weekday == WEDNESDAY:
            self._edit()
        elif weekday == THURSDAY:
            self._hide_titles()
        elif weekday == SATURDAY:
            self._make_mistake()
        elif weekday == SUNDAY:
            self._start_last("undos", self.undo_of_mistake)
        for supplier in [*self.suppliers][weekday::5] if weekday < SATURDAY else ():
            self._send_records(supplier, day)
        due = self.plan.lists * self.plan.months
        for number in range(due * day // self.days, due * (day + 1) // self.days):
            self._send_title_list(self.packages[number % self.plan.lists], day)
        self.outlets.start()
        while self.to_start:
            self.to_start.pop(0)()

    def _finish(self) -> None:
        start, struck = time.monotonic(), self.faults.by_kind.total()
        self.faults.strike_during(self.shortest_day, lambda: self.outlets.is_idle() & self.library.is_idle())
        if struck == self.faults.by_kind.total():
            self.shortest_day = min(time.monotonic() - start, 1.5 * self.shortest_day)
        while self.to_see:
            self.to_see.pop(0)()

    def _send(self, name: str, day: int, content: bytes, *, is_bad: bool = False) -> None:
        self.sources.publish(name, day, content, is_bad=is_bad)
        self.done["bad files" if is_bad else "good files"] += 1
        self._fetch(name)

    def _fetch(self, name: str) -> None:
        self.done["fetches"] += 1
        self.fetched_today.append(name)
        self.to_see.append(partial(self.sources.see_to, name, self.sources.fetch(name)))

    def _send_title_list(self, package: str, day: int) -> None:
        is_owed = package not in self.model.packages or self.sources.named[package].is_bad
        if not is_owed and self.chance.random() > NEW_LIST_SHARE:
            self._fetch(package)
        elif not is_owed and self.chance.random() < BAD_SHARE:
            self._send(package, day, self.vendors.bad_title_list(package), is_bad=True)
        else:
            self._send(package, day, self.vendors.title_list(package))

    def _send_records(self, supplier: str, day: int) -> None:
        is_complete = self.suppliers[supplier]
        is_bad = day > SUNDAY and self.chance.random() < BAD_SHARE
        if is_bad and is_complete:
            self._send(supplier, day, self.vendors.cut_short(supplier), is_bad=True)
        else:
            self.done["broken records"] += is_bad
            self._send(supplier, day, BROKEN_RECORD * is_bad + self.vendors.records(supplier, complete=is_complete))

    def _follow(self, what: str, job: dict[str, Any], then: Callable[[int], object] = int) -> None:
        """`then` is given the id of the job that completed."""
        self.done[what] += 1
        self.to_see.append(lambda: then(self.library.completed(job)["id"]))

    def _start_last(self, what: str, path: str, then: Callable[[int], object] = int, **fields: Any) -> None:
        """A job this short would otherwise be over before the day's first fault."""
        self.to_start.append(lambda: self._follow(what, self.library.post(path, **fields), then))

    def _edit(self) -> None:
        live = [work for work, bib in self.model.bibs.items() if bib.copies]
        note = f"Bought from the {self.vendors.word()} fund"
        request, values = self.chance.choice(
            [
                ({"rules": [{"action": "add", "field": "590", "text": f"$a{note}"}]}, {"note": note}),
                ({"rules": [{"action": "add_subfield", "field": "245$c", "text": CHECKED}]}, {"has_own_title": True}),
                ({"operation": "suppress"}, {"is_suppressed": True}),
                ({"operation": "unsuppress"}, {"is_suppressed": False}),
            ]
        )
        suppressed = [work for work in live if self.model.bibs[work].is_suppressed]
        works = [*self.vendors.take(suppressed, 4), *self.vendors.take(live, 8)]
        edit = self.model.edit(works, **values)
        ids = [f"(OCoLC){work.oclc}" for work in works]
        self._start_last("batch edits", "/edits", lambda pk: setattr(self, "last_edit", (pk, edit)), ids=ids, **request)

    def _undo_edit(self) -> None:
        if self.last_edit and self.chance.random() < 0.6:
            job_id, edit = self.last_edit
            self.vendors.taken.update(edit)
            self.model.undo(edit)
            self._start_last("undos", f"/edits/{job_id}/undo")

    def _hide_titles(self) -> None:
        titles = [title for package, title in self.model.holdings() if package in self.packages[:3]]
        for title in self.chance.sample(titles, min(3, len(titles))):
            [found] = self.library.get("/holdings", q=f'"{title.publication_title}"')["items"]
            self.model.hidden ^= {title.title_id}
            self.library.call("PATCH", f"/holdings/{found['id']}", json={"hidden": title.title_id in self.model.hidden})

    def _make_mistake(self) -> None:
        """The model never hears of it."""
        supplier, library = self.chance.choice([*self.suppliers]), self.library
        [record_set] = (each["id"] for each in library.get("/record-sets")["items"] if each["name"] == supplier)
        jobs = {
            "edits": lambda: library.post("/edits", query=f'record_set = "{supplier}"', operation="delete"),
            "imports": self.chance.choice(
                [
                    lambda: library.post(f"/record-sets/{record_set}/withdrawal"),
                    lambda: self._import(self.vendors.wrong_records(STRANGER), record_set=STRANGER),
                    lambda: self._import(self.vendors.wrong_records(supplier), record_set=supplier),
                    lambda: self._import(self.vendors.wrong_authorities()),
                ]
            ),
        }
        [path] = self.chance.choices([*jobs], [1, 4])
        self._follow(
            "mistakes", jobs[path](), lambda job_id: setattr(self, "undo_of_mistake", f"/{path}/{job_id}/undo")
        )

    def _import(self, content: bytes, **fields: str) -> dict[str, Any]:
        return self.library.call("POST", "/imports", data=fields, files={"file": ("records.mrc", content)})

    def _lose_everything_since(self, backup: Path) -> None:
        """The consumers get changes that the backup lacks. Its day's files are still on the vendors' servers."""
        self.library.completed(self._import(self.vendors.wrong_records(STRANGER), record_set=STRANGER))
        self.outlets.catch_up()
        self.library.lose_and_restore(backup)
        self.done["restores"] += 1
        self._finish()
        for name in [*self.fetched_today]:
            self._fetch(name)
        self._finish()
        self.outlets.bring_back_in_step()

    def compare(self) -> None:
        model, exported = self.model, self.library.exported
        self.comparisons += 1
        self.outlets.catch_up()
        files = exported("/marc-exports", source="all", include_suppressed=True)
        records = comparing.records_in(b"".join(content for name, content in files.items() if name.endswith(".mrc")))
        lists = exported("/exports/eholdings", all_packages=True, format="kbart", as_supplied=True)
        titles = [comparing.title_of(row) for content in lists.values() for row in comparing.rows_in(content)]
        sizes = [(each["name"], each["title_count"]) for each in self.library.get("/packages", limit=1000)["items"]]
        pairs = {
            "The catalogue": (
                map(comparing.lines_of, records),
                model.bib_records(with_suppressed=True) + model.authority_records(),
            ),
            "The knowledge base": (titles, [title for _, title in model.holdings()]),
            "The list of packages": (sizes, [(name, len(its)) for name, its in model.packages.items()]),
            **self.outlets.copies_beside(model),
        }
        found = [each for name, pair in pairs.items() for each in comparing.differences(name, *pair)]
        if found := found + self.library.crashes():
            raise Failure("\n".join(found))
