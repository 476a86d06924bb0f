import pytest

from exports.eholdings.formats import FORMATS, Format
from exports.eholdings.formats.base import register
from exports.feeds import saved
from jobs.models import Schedule
from tests.exports.eholdings.support import export
from tests.holdings.factories import make_package
from tests.support import files_of


@pytest.fixture
def plain_list():
    @register
    class PlainList(Format):
        name, label, extension = "list", "A plain list", "txt"

        def write(self, tables, sink):
            with tables[0].cells() as blocks:
                for block in blocks:
                    sink.out.writelines(f"{cells[0]}\n".encode() for cells in block)
                    sink.wrote(tables[0], len(block))

    yield
    del FORMATS["list"]


def test_one_class_adds_a_format_to_the_dialog_exports_and_streams(plain_list, client_for, librarian, work):
    package, client = make_package(rows=["Cell", "Nature"]), client_for(librarian)

    dialog = client.get("/exports/eholdings/", {"package": package.pk}).text
    job, files = export(package, format="list", title_fields=["titleName"])
    client.post(f"/feeds/saved/from-job/{job.pk}/", {"name": "Weekly", "only_changes": "on"})
    changes = work(saved.run_now(Schedule.objects.get(), librarian))

    assert 'value="list"> A plain list' in dialog
    assert 'value="csv" checked' in dialog
    assert files == {"Package_packagetitles.txt": b"Cell\nNature\n"}
    assert list(files_of(changes).values()) == [b"NEW\nNEW\n"]
