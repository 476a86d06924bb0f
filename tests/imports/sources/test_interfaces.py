import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from playwright.sync_api import expect

from common.bulk import fetch as query
from holdings.models import Package
from imports.profiles.stock import DEFAULT
from imports.sources import demo
from imports.sources.models import Source
from jobs.models import Job, Schedule
from tests.holdings.kbart.lists import listed, numbered_titles
from tests.imports.sources.support import add, deliver, fetch
from tests.support import work_off
from tests.transfers.servers import answer
from transfers.servers.models import Server

JSON = "application/json"


def test_from_adding_a_source_to_approving_a_held_list(site, admin, folder, web):
    deliver(folder / "all.txt", numbered_titles(40))
    page = site.sign_in(admin)
    site.go("Sources")
    page.get_by_role("link", name="Add a source").click()
    for label, text in {"Name": "Press", "Address": f"{web.url}/all.txt", "Provider": "P", "Package": "All"}.items():
        page.get_by_label(label, exact=True).fill(text)
    site.check_accessibility()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Unencrypted")).to_be_visible()

    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("40 added. Nothing was changed.")).to_be_visible()
    for titles, outcome in ((40, "40 added"), (5, "would withdraw 35 of 40 titles")):
        deliver(folder / "all.txt", numbered_titles(titles))
        page.get_by_role("link", name="Go to the source").click()
        page.get_by_role("button", name="Fetch now").click()
        expect(page.get_by_text(outcome)).to_be_visible()

    page.goto("/")
    page.get_by_role("link", name="1 source is held.").click()
    page.get_by_role("link", name="Press", exact=True).click()
    site.check_accessibility()
    assert len(listed()) == 40
    page.get_by_role("button", name="Approve this file").click()
    page.get_by_role("link", name=f"Job {Job.objects.filter(kind='load_kbart').latest('pk').pk}").click()
    expect(page.get_by_text("Successful")).to_be_visible()
    assert len(listed()) == 5
    page.goto(Package.objects.get().get_absolute_url())
    expect(page.get_by_role("link", name="Press", exact=True)).to_be_visible()


def test_the_demos_source_has_loaded_one_list_and_holds_the_next(folder, admin, monkeypatch):
    monkeypatch.setattr(demo, "wait", work_off)
    demo.load(admin)
    assert fetch(Source.objects.get()).outcomes == {"loaded": 0, "unchanged": 1, "held": 1, "failed": 0}
    assert listed() == sorted(demo.TITLES)


def test_the_commands_add_and_fetch(kbapp, folder, web):
    deliver(folder / "all.txt", numbered_titles(3))
    target = ("--provider", "Press", "--package", "All", "--username", "library")
    added = kbapp(
        "add_source", "Press", "--url", f"{web.url}/all.txt", *target, env=os.environ | {"SOURCE_PASSWORD": "pw"}
    )
    assert added.returncode == 0, added.stderr
    fetched = kbapp("fetch_source", "press", "--json")
    assert (fetched.returncode, fetched.json["counts"]) == (0, {"loaded": 1, "unchanged": 0, "held": 0, "failed": 0})
    assert (len(listed()), web.requests[0][1]["Authorization"]) == (3, "Basic bGlicmFyeTpwdw==")


def test_no_secret_reaches_a_page_a_log_or_the_database(web, admin, api_for, client_for, caplog):
    url = f"{web.url}/HUSH1/kbart?key=HUSH2".replace("//", "//HUSH3:HUSH4@")
    given = {"name": "A", "url": url, "header": "X-Key: HUSH5", "provider": "P", "package": "All"}
    made = api_for(admin).post("/api/sources", given, JSON)
    source = Source.objects.get()
    for route in (answer(status=500), answer(b"<html>HUSH1"), answer(numbered_titles(1).encode())):
        web.routes["/HUSH1/kbart"] = route
        fetch(source)
    assert (web.requests[-1][0], web.requests[-1][1]["X-Key"], len(listed())) == ("/HUSH1/kbart?key=HUSH2", "HUSH5", 1)

    pages = [
        "/",
        "/sources/",
        f"/sources/{source.pk}/",
        f"/sources/{source.pk}/edit/",
        source.server.get_absolute_url(),
    ]
    answers = [client_for(admin).get(url) for url in pages + [job.get_absolute_url() for job in Job.objects.all()]]
    assert {each.status_code for each in answers} == {200}
    rows = [query(f'SELECT t::text FROM "{table}" t') for table in connection.introspection.table_names()]
    assert "HUSH" not in "".join([made.text, caplog.text, str(rows), *(each.text for each in answers)])


def test_the_api_changes_fetches_decides_and_deletes(folder, admin, api_for):
    deliver(folder / "a.txt", numbered_titles(2))
    api, url = api_for(admin), f"/api/sources/{add(folder).pk}"
    changed = api.patch(url, {"approve_each": True, "cron": "0 4 * * 1"}, JSON).json()
    assert (changed["cron"], changed["url"], changed["standing"]) == ("0 4 * * 1", folder.as_uri(), "new")
    api.post(f"{url}/fetch")
    assert api.delete(url).status_code == 400
    work_off()
    [file] = api.get(f"{url}/files").json()["items"]
    assert api.get("/api/sources?standing=held").json()["total"] == 1
    assert api.post(f"{url}/files/{file['id']}/decision", {"decision": "approve"}, JSON).status_code == 200
    work_off()
    assert (api.delete(url).status_code, len(listed())) == (204, 2)
    assert not Server.objects.exists()
    assert not Schedule.objects.exists()


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"url": "../elsewhere"}, "url"),
        ({"url": "sftp://files.example/out"}, "server"),
        ({"url": "in", "kind": "marc", "complete": True}, "record_set"),
        ({"url": "in", "profile": "missing"}, "rules"),
        ({"url": "in", "rules": [{"pattern": f"*{x}.mrc", "profile": DEFAULT} for x in ("", "delete*")]}, "rules"),
        ({"url": "in", "cron": "often"}, "cron"),
    ],
)
def test_a_wrong_source_is_refused_by_field(given, field, folder, admin, api_for):
    response = api_for(admin).post("/api/sources", {"name": "A", "provider": "P", "package": "All", **given}, JSON)
    assert [each["field"] for each in response.json()["errors"]] == [field]


def test_a_new_address_takes_no_credentials_to_another_host(db, admin, api_for):
    source = add("https://one.example/a.txt", username="me", password="pw")
    api_for(admin).patch(f"/api/sources/{source.pk}", {"url": "https://two.example/a.txt"}, JSON)
    server = Source.objects.get().server
    assert (server.origin, server.encrypted_credentials) == ("https://two.example", "")


def test_one_pattern_does_not_replace_several(folder, admin, api_for):
    rules = [{"pattern": each, "profile": "create-or-update"} for each in ("*.new", "*.updates")]
    answered = api_for(admin).patch(f"/api/sources/{add(folder, rules=rules).pk}", {"pattern": "*.mrc"}, JSON)
    assert (answered.status_code, Source.objects.get().rules) == (400, rules)


def test_a_csv_file_adds_all_of_its_sources_or_none(db, admin, client_for):
    rows = [
        "Name;URL;Provider;Package;Profile;Record set;Complete;Username;Password",
        "Bücher;sftp://v.example/marc;;;create-or-update;E-books;no;me;pw",
        "Journals;sftp://v.example/kbart;V;All;;;;;",
    ]

    def upload(lines):
        file = SimpleUploadedFile("sources.csv", "\r\n".join(lines).encode("utf-8-sig"))
        return client_for(admin).post("/sources/add-many/", {"file": file})

    assert "Line 4, name: Another source has this name." in upload([*rows, rows[-1]]).text
    assert "Line 3 has a value under no heading." in upload([*rows[:2], rows[2] + ";lost"]).text
    assert not Source.objects.exists()
    assert upload(["Our sources;;", *rows]).status_code == 302
    found = Source.objects.values_list("name", "kind", "complete", "server")
    server = Server.objects.get().pk
    assert list(found) == [("Bücher", "marc", False, server), ("Journals", "title_list", False, server)]
