from datetime import date

import pytest

from holdings.entries import entries_by_id
from holdings.models import Package
from tests.holdings.factories import holding, journal, make_package


@pytest.fixture
def call(api_for, admin):
    client = api_for(admin)

    def call(method, path, body=None, status=200):
        options = {} if body is None else {"data": body, "content_type": "application/json"}
        response = getattr(client, method)(f"/api{path}", **options)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    return call


@pytest.fixture
def package(db):
    return make_package("Big Deal", [journal("Nature", "0028-0836", "1997", publisher_name="NPG"), "Cell"])


def test_searching_and_paging(call, package):
    [found] = call("get", "/packages?q=deal&selected=true")["items"]
    assert (found["id"], found["provider_name"], found["title_count"]) == (package.pk, "Provider", 2)

    first = call("get", f"/packages/{package.pk}/holdings?limit=1")
    second = call("get", f"/packages/{package.pk}/holdings?limit=1&after={first['next']}")
    nature = {
        "id": holding(package, "Nature").pk,
        "title": "Nature",
        "publication_type": "Journal",
        "identifiers": "0028-0836",
        "publisher": "NPG",
        "package_id": package.pk,
        "package_name": "Big Deal",
        "provider_name": "Provider",
        "selected": True,
        "hidden": False,
        "managed_coverage": "1997 - Present",
        "managed_embargo": "",
        "custom_coverage": "",
        "custom_embargo": "",
        "embargo": "",
        "access_status": None,
        "tags": [],
    }
    assert second == {"items": [nature], "next": None, "total": 2, "total_is_exact": True}
    assert call("get", "/holdings?q=00280836&field=isxn")["items"] == [nature]
    assert call("get", f"/holdings/{nature['id']}/same-title") == [nature]
    assert call("get", "/holdings?type=scroll", status=422)["errors"][0]["field"] == "type"


def test_an_embargo_of_zero_lifts_the_source_s(call):
    package = make_package("Aggregator", [journal("Cell", begin="1997", embargo_info="P1Y")])
    cell, today = holding(package, "Cell"), date(2026, 6, 1)

    def after(change):
        shown = call("patch", f"/holdings/{cell.pk}", change)
        return shown["custom_embargo"], shown["embargo"], entries_by_id([cell.pk])[0].spans(today)[0].last

    assert after({"embargo_length": 0}) == after({"proxy": "ezproxy"}) == ("", "", today)
    assert after({"embargo_length": None}) == ("", "1 Years", date(2025, 12, 31))


def test_a_new_name_is_the_one_that_loads_will_find(call, package):
    call("patch", f"/packages/{package.pk}", {"name": "E\u0301tudes\u00a0 2027"})
    assert make_package("Études 2027", ["A"]) == package


def test_a_patch_changes_only_what_it_sends(call, package):
    path = f"/holdings/{holding(package, 'Nature').pk}"
    trial = call("post", "/access-status-types", {"name": "Trial"}, 201)
    before = call("patch", path, {"custom_coverage": [["2001", ""]], "access_status": trial["id"], "selected": False})
    after = call("patch", path, {"embargo_length": 6})

    assert (before["custom_coverage"], before["access_status"], before["selected"]) == (
        "2001 - Present",
        "Trial",
        False,
    )
    assert after == before | {"custom_embargo": "6 Months", "embargo": "6 Months", "version": before["version"] + 1}
    assert call("patch", path, {"custom_coverage": [["soon", ""]]}, 422)["errors"][0]["field"] == "custom_coverage"
    assert call("patch", path, {"selcted": True}, 422)["errors"][0]["field"] == "selcted"

    path = f"/packages/{package.pk}"
    before = call("patch", path, {"custom_coverage": [["2001", ""]], "access_status": trial["id"], "hidden": True})
    assert call("patch", path, {"proxy": "ez"}) == before | {"proxy": "ez", "version": before["version"] + 1}
    assert Package.objects.get().edited_fields == ["access_status", "custom_coverage", "hidden", "proxy"]


def test_a_vendor_s_package_cannot_be_renamed_or_withdrawn(call, db):
    package = make_package(rows=["A"], folio_id="1-2")
    assert call("patch", f"/packages/{package.pk}", {"name": "Mine"}, 422)["errors"][0]["field"] == "name"
    assert "follows a vendor" in call("post", f"/packages/{package.pk}/withdraw", status=400)["errors"][0]["message"]


@pytest.mark.parametrize("kind", ["packages", "holdings"])
def test_notes_tags_and_agreements(call, package, kind):
    pk = package.pk if kind == "packages" else holding(package, "Cell").pk
    path = f"/{kind}/{pk}"
    agreement = call("post", "/agreements", {"name": "Deal", "start_date": "2024-01-01"}, 201)
    call("put", f"{path}/agreements/{agreement['id']}", status=204)
    note = call("post", f"{path}/notes", {"title": "First"}, 201)
    note = call("put", f"/notes/{note['id']}", {"title": "Second", "content": "Text"})
    assert call("post", f"/{kind}/tags", {"ids": [pk], "add": ["Core"]}) == {"changed": 1}

    shown = call("get", path)
    assert (shown["notes"], shown["tags"], shown["agreements"]) == ([note], ["Core"], [agreement])

    call("delete", f"{path}/agreements/{agreement['id']}", status=204)
    call("delete", f"/notes/{note['id']}", status=204)
    call("delete", f"/tags/{call('get', '/tags')['items'][0]['id']}", status=204)
    shown = call("get", path)
    assert (shown["notes"], shown["tags"], shown["agreements"]) == ([], [], [])


def test_tagging_a_search_labels_and_history(call, package):
    assert call("post", f"/packages/{package.pk}/holdings/tags?q=cell", {"add": ["Core"]}) == {"changed": 1}
    labels = call("put", "/custom-labels", {"labels": ["Fund", "", "", "", ""]})["labels"]
    assert labels[:2] == ["Fund", "Custom value 2"]

    make_package("Big Deal", [journal("Nature", "0028-0836", "1990", publisher_name="NPG"), "Cell"])
    load = call("get", f"/packages/{package.pk}/loads")["items"][0]
    [change] = call("get", f"/package-loads/{load['id']}/changes?kind=updated")["items"]
    assert (change["title"], change["new"]) == ("Nature", {"date_first_issue_online": "1990"})
