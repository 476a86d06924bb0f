"""In KBART and MARC, a stream sends what readers get."""

import pymarc
import pytest

from changes.models import Stream
from exports.feeds.forms import ExportChangesForm
from holdings import annotating
from holdings.models import ProxyPattern
from holdings.versions import change_package, change_provider, save_proxy_pattern
from tests.holdings.factories import holding, journal, make_package
from tests.support import files_of, work_off

pytestmark = pytest.mark.usefixtures("db")


def deliver(stream, **options):
    form = ExportChangesForm(stream, options)
    assert form.is_valid(), form.errors
    job = work_off(form.start(None))
    assert job.status == "successful", job.error
    return b"".join(data for name, data in files_of(job).items() if not name.endswith(".csv"))


def sent(stream, **options):
    """The cells that are filled, without the item's id."""
    rows = [line.split("\t") for line in deliver(stream, format="kbart", **options).decode().splitlines()[1:]]
    return [" ".join(filter(None, [change, *cells])) for change, _, *cells in rows]


def test_a_title_that_readers_lose_is_deleted_and_returns_as_new(api_for, staff):
    package = make_package(rows=[journal("Cell", "", "1974", "1999"), journal("Nature", "", "1869")])
    cell, nature = holding(package, "Cell"), holding(package, "Nature")
    readers, supplied, marc = (Stream.objects.create(name=name, items="holdings") for name in "abc")
    annotating.customise(cell, hidden=True)

    assert sent(readers) == ["NEW Nature 1869 serial"]
    assert sent(supplied, as_supplied=True) == ["NEW Cell 1974 1999 serial", "NEW Nature 1869 serial"]
    assert api_for(staff).get(f"/api/streams/{readers.pk}/pending").json() == {"new": 0, "modified": 0, "deleted": 0}
    annotating.customise(cell, hidden=None)
    assert sent(readers) == ["NEW Cell 1974 1999 serial"]
    change_package(package, custom_coverage="2005 - 2010")
    assert sent(readers) == ["DELETED Cell 1974 1999 serial", "MODIFIED Nature 2005 2010 serial"]
    assert [record.leader[5] for record in pymarc.MARCReader(deliver(marc, format="marc"))] == ["n"]
    annotating.customise(nature, selected=False)
    assert sent(readers) == ["DELETED Nature 2005 2010 serial"]
    assert [record.leader[5] for record in pymarc.MARCReader(deliver(marc, format="marc"))] == ["d"]
    assert sent(readers) == []


def test_a_new_token_or_proxy_pattern_sends_the_titles_whose_address_it_changes():
    package = make_package(
        rows=[journal("A", title_url="https://e.example/[[id]]"), journal("B", title_url="https://b.example")]
    )
    annotating.customise(holding(package, "B"), proxy="ezproxy")
    stream = Stream.objects.create(name="Resolver", items="holdings")
    assert len(sent(stream, proxied=True)) == 2

    change_provider(package.provider, token_value="1")
    assert sent(stream, proxied=True) == ["MODIFIED A https://e.example/1 serial"]
    change_package(package, token_value="2")
    assert sent(stream, proxied=True) == ["MODIFIED A https://e.example/2 serial"]
    save_proxy_pattern(ProxyPattern(name="EZproxy", pattern="https://ez.example/?url={targetURL}"))
    assert sent(stream, proxied=True) == ["MODIFIED B https://ez.example/?url=https://b.example serial"]
