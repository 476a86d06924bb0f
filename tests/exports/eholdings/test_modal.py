import pytest

from exports.eholdings.forms import picker_data
from exports.eholdings.models import FieldSet
from holdings.holdingsiq.models import Connection
from jobs.models import Job
from tests.holdings.factories import make_package

MODAL = "/exports/eholdings/"


@pytest.fixture
def browser(client_for, librarian):
    client = client_for(librarian)
    client.defaults["HTTP_HX_REQUEST"] = "true"
    return client


def test_the_modal_keeps_the_pages_search_but_not_its_paging(browser):
    response = browser.get(MODAL, {"package": make_package().pk, "search": "q=bio&after=xyz&type="})

    assert response.context["form"]["search"].value() == "q=bio"


@pytest.mark.parametrize(
    ("query", "message"),
    [({}, "Choose at least one package to export."), ({"package": 0}, "There is no package 0.")],
)
def test_the_modal_needs_a_package(browser, query, message):
    response = browser.get(MODAL, query)

    assert (response.status_code, response.text) == (400, message)


def test_an_empty_selection_keeps_the_modal_open_and_says_why(browser):
    data = {"packages": make_package().pk, "format": "csv"} | picker_data({}) | {"title_fields_scope": "some"}

    response = browser.post(f"{MODAL}start/", data)

    assert "Title fields: tick at least one" in response.text
    assert "HX-Trigger" not in response
    assert not Job.objects.exists()


def test_the_toast_names_the_files_and_an_estimate(browser):
    data = {"packages": make_package("My Books", ["A"]).pk, "format": "csv"} | picker_data({})

    response = browser.post(f"{MODAL}start/", data)

    text = response.text.replace("<wbr>", "")
    assert "_MyBooks_packagedetails.csv and " in text
    assert "_MyBooks_packagetitles.csv. Estimated time: under a second." in text


def test_markup_in_a_title_stays_text_in_the_preview(browser):
    data = {"packages": make_package(rows=["<b>Bold</b>"]).pk, "format": "csv"} | picker_data({})

    assert "<td>&lt;b&gt;Bold&lt;/b&gt;</td>" in browser.post(f"{MODAL}preview/", data).text


def test_a_field_set_needs_a_name(browser):
    response = browser.post(f"{MODAL}field-sets/save/", picker_data({}) | {"name": " "})

    assert "Give the field set a name." in response.text
    assert not FieldSet.objects.exists()


def test_the_modal_says_when_a_vendors_details_were_never_fetched(browser):
    package = make_package(rows=["A"], folio_id="1-22")
    Connection.objects.create(source=package.provider.source)

    assert "[not fetched]" in browser.get(MODAL, {"package": package.pk}).text
