import pytest

from jobs.models import Job
from tests.exports.eholdings.support import table, wiley
from tests.holdings.factories import holding, make_package
from tests.support import files_of

EXPORTS = "/api/exports/eholdings"


@pytest.fixture
def post(api_for, librarian):
    api = api_for(librarian)
    return lambda path="", **body: api.post(EXPORTS + path, body, content_type="application/json")


def test_export_by_name_with_a_search_and_fields_in_the_given_order(post, work):
    wiley()

    response = post(packages=["wiley online library"], search="type=journal", title_fields=["url", "titleId"])

    assert response.status_code == 202
    job = work(Job.objects.get(pk=response.json()["id"]))
    assert table(*files_of(job).values()) == [["Url", "Title Id"], ["https://example.org/zoo", "zoo"]]


def test_a_field_set_is_saved_used_replaced_and_deleted(post, api_for, librarian):
    zoo = holding(wiley(), "Zoo Biology")
    post("/field-sets", name="Brief", title_fields=["titleId"])
    saved = post("/field-sets", name="brief", title_fields=["titleName"], additional_fields=["tags"]).json()
    api = api_for(librarian)

    assert api.get(f"{EXPORTS}/field-sets").json() == [saved]
    assert post("/preview", holding=zoo.pk, field_set="BRIEF").json() == {
        "count": 1,
        "unit": "title",
        "headings": ["Title Name", "Title Tags"],
        "rows": [["Zoo Biology", "Core, Review"]],
        "left_out": 0,
    }
    assert api.delete(f"{EXPORTS}/field-sets/{saved['id']}").status_code == 204
    assert "No field set is called" in post(holding=zoo.pk, field_set="Brief").json()["errors"][0]["message"]


@pytest.mark.parametrize(
    ("format", "heading", "rows"),
    [("xlsx", "Title Id", 3), ("folio", "Title Id", 3), ("kbart", "publication_title", 4), ("marc", "First record", 9)],
)
def test_every_format_has_a_preview(post, format, heading, rows):
    preview = post("/preview", packages=[wiley().pk], format=format, as_supplied=True).json()

    assert (preview["count"], preview["headings"][0], len(preview["rows"])) == (3, heading, rows)


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"title_fields": ["colour"]}, "title_fields", "colour"),
        ({"search": "colour=red"}, "search", "colour"),
        ({"search": "q=12&field=isxn"}, "search", "whole ISSN"),
        ({"format": "pdf"}, "format", "pdf"),
        ({"fields": []}, "fields", "not permitted"),
        ({"packages": []}, "packages", "at least one package"),
        ({"packages": [], "holding": 10**12}, "holding", "no such title"),
        ({"packages": ["Nature"]}, None, "Nature"),
        ({"additional_fields": "all"}, None, "at least one package field or title field"),
    ],
)
def test_errors_name_the_field(post, body, field, words):
    [error] = post(**{"packages": [wiley().pk]} | body).json()["errors"]

    assert error["field"] == field
    assert words in error["message"]
    assert not Job.objects.exists()


def test_a_search_of_all_packages_exports_its_titles_and_their_packages(api_for, librarian, work):
    for name, titles in {"Biology": ["Cell", "Genetics"], "Physics": ["Optics"], "Archive": ["Cell Reports"]}.items():
        make_package(name, titles)
    body = {"all_packages": True, "search": "q=cell", "package_fields": ["packageName"], "title_fields": ["titleName"]}

    api_for(librarian).post("/api/exports/eholdings", body, "application/json")

    packages, titles = map(table, files_of(work(Job.objects.get())).values())
    assert packages == [["Package Name"], ["Archive"], ["Biology"]]
    assert [cells[1:] for cells in titles[1:]] == [["Archive", "Cell Reports"], ["Biology", "Cell"]]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ({"packages": ["Package"]}, "not both"),
        ({"format": "folio"}, "a file for each package"),
        ({"package_fields": "all"}, "at least one title field"),
    ],
)
def test_what_cannot_be_done_with_all_packages_is_refused(api_for, librarian, body, problem):
    make_package()

    response = api_for(librarian).post("/api/exports/eholdings", body | {"all_packages": True}, "application/json")

    assert response.status_code == 422
    assert problem in response.text
