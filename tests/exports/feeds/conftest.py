import pytest

from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from jobs.submit import submit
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
