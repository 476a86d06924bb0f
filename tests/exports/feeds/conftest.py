import pytest

from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from jobs.submit import submit
from tests.exports.feeds.support import Saved
from tests.holdings.factories import make_package


@pytest.fixture
def package(db):
    return make_package("Journals", ["Cell", "Nature"])


@pytest.fixture
def export_job(package, librarian, work):
    """export_job(format="kbart") is a finished export of the package."""

    def export(format="csv", **options):
        selection = Selection(format, [package.pk], **{"title_fields": ["titleName", "titleTags"]} | options)
        return work(submit(ExportHoldings, selection.params(), librarian))

    return export


@pytest.fixture
def save(export_job, api_for, admin):
    """save(only_changes=True) is a saved export of the package, which the admin owns."""
    return lambda job=None, **options: Saved(api_for(admin), job or export_job(), **options)


@pytest.fixture
def out(tmp_path, settings):
    """A consumer's folder."""
    settings.DESTINATION_FOLDERS = [tmp_path / "outgoing"]
    (folder := tmp_path / "outgoing" / "consumer").mkdir(parents=True)
    return folder
