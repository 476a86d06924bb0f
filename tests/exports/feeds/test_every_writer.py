"""After each way of writing, a delivery holds exactly the items whose exported form has changed."""

import csv
import io
from datetime import date
from uuid import UUID

import pymarc
import pytest
from django.core.files.base import ContentFile

from catalog import store
from catalog.instances import saving
from catalog.instances.schema import InstanceData
from catalog.models import Record
from changes.models import Stream
from common.api import valid
from exports.eholdings.fields import KBART_FIELDS, TITLE_FIELDS
from exports.feeds.jobs import ExportChanges
from holdings import annotating
from holdings.holdingsiq.jobs import FetchDetails
from holdings.holdingsiq.simulator import Simulator
from holdings.kbart.forms import LoadOptionsForm
from holdings.models import AccessStatusType, Agreement, Note, Tag
from holdings.versions import change_package, change_provider
from jobs.submit import submit
from tests.catalog.records import authority, bib
from tests.holdings.factories import holding, journal, make_package
from tests.holdings.holdingsiq.support import connect, sync
from tests.holdings.kbart import lists
from tests.imports.support import run_import, run_undo
from tests.support import files_of, work_off

pytestmark = pytest.mark.usefixtures("db")
OPTIONS = {
    "holdings": {"format": "csv", "fields": [*TITLE_FIELDS, *KBART_FIELDS]},
    "packages": {"format": "csv"},
    "records": {"format": "marc"},
}


class Mirror:
    """A consumer of one stream, checked against another that never consumes and so always sends everything."""

    def __init__(self, items):
        self.options = OPTIONS[items]
        self.stream, self.everything = (Stream.objects.create(name=items + name, items=items) for name in "12")
        self.copy = {}

    def _take(self, stream, peek):
        job = work_off(submit(ExportChanges, self.options | {"stream": stream.pk, "peek": peek}, None))
        assert job.status == "successful", job.error
        data = b"".join(files_of(job).values())
        if self.options["format"] == "marc":
            return {each["999"]["i"]: None if each.leader[5] == "d" else str(each) for each in pymarc.MARCReader(data)}
        _, *rows = [*csv.reader(io.StringIO(data.decode("utf-8-sig")))] or [[]]
        return {item: None if change == "DELETED" else cells for change, item, *cells in rows}

    def catch_up(self):
        """Returns the number of changes."""
        before, self.copy = self.copy, self._take(self.everything, peek=True)
        differences = {
            item: self.copy.get(item) for item in before | self.copy if before.get(item) != self.copy.get(item)
        }
        assert self._take(self.stream, peek=False) == differences
        return len(differences)


def test_loads_and_annotations():
    titles, packages = Mirror("holdings"), Mirror("packages")

    def changed():
        return titles.catch_up(), packages.catch_up()

    package = make_package("Journals", ["Cell", "Nature", "Brain"])
    cell, nature = holding(package, "Cell"), holding(package, "Nature")
    trial = AccessStatusType.objects.create(name="Trial")
    deal = Agreement.objects.create(name="Deal", start_date=date(2027, 1, 1))
    assert changed() == (3, 1)
    annotating.tag_holdings([cell.pk], add=["Core"])
    annotating.customise(nature, access_status=trial, selected=True)
    annotating.link_agreement(package, deal)
    assert changed() == (2, 1)
    annotating.rename_tag(Tag.objects.get(), "Anchor")
    annotating.delete_access_status(trial)
    annotating.delete_agreement(deal)
    assert changed() == (2, 1)
    change_package(package, selected=False)
    annotating.save_note(Note(package=package, title="Cancelled"))
    assert changed() == (2, 1)
    make_package("Journals", ["Nature", journal("Cell", "0092-8674")])
    assert changed() == (2, 0)
    change_provider(package.provider, name="Renamed")
    assert changed() == (2, 1)


def test_kbart_files():
    titles = Mirror("holdings")
    cell, nature = lists.journal("Cell", "0092-8674"), lists.journal("Nature", "0028-0836")
    corrected = lists.journal("Cell", "0092-8674", title_id="cell")
    for lines, expected in (([cell, nature], 2), ([nature, cell, cell], 0), ([corrected], 2), ([corrected, nature], 1)):
        form = valid(LoadOptionsForm({"provider": "Example", "package": "Journals"}))
        work_off(form.start(ContentFile(lists.title_list(*lines).encode(), "list.txt"), None))
        assert titles.catch_up() == expected


def test_syncs_and_fetched_details():
    titles, packages = Mirror("holdings"), Mirror("packages")
    with Simulator(holdings=30) as simulator:
        connection = connect(simulator)
        sync(connection)
        assert (titles.catch_up(), packages.catch_up()) == (30, connection.packages.count())
        simulator.vendor.rename_package(0)
        simulator.vendor.drift(10)
        sync(connection)
        assert all((titles.catch_up(), packages.catch_up()))

        package = connection.packages.earliest("pk")
        annotating.customise(package.holdings.filter(withdrawn=False).earliest("pk"), hidden=False)
        assert titles.catch_up() == 1
        for is_first in (True, False):
            work_off(FetchDetails.start(connection, [package.folio_id], None))
            sync(connection, full=True)
            assert (titles.catch_up() > 0, packages.catch_up() > 0) == (is_first, is_first)


def test_imports_propagation_undo_restore_and_instances():
    def lee(dates):
        return authority("010   $an79000001", f"100 1 $aLee, Stan,$d{dates}")

    records = Mirror("records")
    first = [lee("1922-"), bib("001 1", "003 X", "245 10$aOne", "700 1 $aLee, Stan,$d1922-")]
    for expected in (2, 0):
        run_import(first)
        assert records.catch_up() == expected
    job = run_import([lee("1922-2018"), bib("001 2", "003 X", "245 10$aTwo")])
    assert records.catch_up() == 3
    run_undo(job)
    assert records.catch_up() == 3
    book = Record.objects.live().get(record_type="bib")
    for expected in (1, 0):
        store.revert({book.pk: 2}, None)
        assert records.catch_up() == expected
    for expected in (1, 0):
        saving.save([saving.Draft(UUID(int=1), InstanceData(title="Made by hand"))], None)
        assert records.catch_up() == expected
