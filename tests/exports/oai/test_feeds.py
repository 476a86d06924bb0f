"""Making and keeping feeds, by page, API and command."""

import logging
import os
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.urls import reverse
from lxml import html
from playwright.sync_api import expect

from accounts.models import AnsweredRequest, AuditEntry
from catalog.marc import stored
from catalog.marc.reading import frames, parse
from catalog.marc.suppression import with_suppression
from catalog.models import Record
from catalog.search.models import SavedSearch
from changes.models import Marker, Stream
from common.errors import InputError
from exports.feeds import consumers
from exports.marc.models import ExportProfile
from exports.oai import catching_up, harvests, overview, verbs
from exports.oai.models import Entry, Feed
from holdings import annotating
from holdings.models import Tag
from imports.models import RecordSet
from tests.catalog import records
from tests.exports.marc.support import bib
from tests.exports.oai.support import Harvester, ask, edit_feed, make_feed, path_of, title_of
from tests.holdings.factories import holding, make_package
from tests.imports.support import run_import, run_undo
from tests.kbapp.library import Script


def status_at(address):
    return Client().get(urlsplit(address).path, {"verb": "Identify"}).status_code


def test_a_feeds_life_through_the_api(admin, api_for):
    script = Script(client := api_for(admin))
    records.create(bib(1, "Emma"))
    profile = ExportProfile.objects.create(name="Public")
    search = SavedSearch.objects.create(name="Titled", query="245 exists")
    given = {"name": "VuFind", "query": "001 exists", "profile": "Public", "sets": ["Titled"], "contact": "a@b.example"}

    made = script.send("oai-feeds", **given)
    path = f"oai-feeds/{made['id']}"
    assert made | given == made == script.get(path) == script.get("oai-feeds")["items"][0]
    assert Harvester(Feed.objects.get()).titles() == ["Emma"]
    assert [(each["records"], each["is_complete"]) for each in script.get(f"{path}/harvests")["items"]] == [(1, True)]
    for used in (f"marc-export-profiles/{profile.pk}", f"saved-searches/{search.pk}"):
        assert "The OAI-PMH feed “VuFind” uses" in client.delete(f"/api/{used}").json()["errors"][0]["message"]
    assert script.send(path, "put", **given | {"sets": []}) == made | {"sets": []}

    renewed = script.send(f"{path}/address")["address"]
    assert (status_at(made["address"]), status_at(renewed)) == (404, 200)
    script.send(f"{path}/address", "delete")
    assert (status_at(renewed), script.get(path)["address"]) == (404, None)
    script.send(path, "delete")
    assert [rows.count() for rows in (Feed.objects, Entry.objects, Stream.with_internal, Marker.objects)] == [
        0,
        0,
        0,
        0,
    ]
    assert AuditEntry.objects.filter(action__contains="OAI-PMH").count() == 5


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"name": "discovery"}, "already a feed with this name"),
        ({"query": "245 $"}, '"field": "query", "message": "At character 6'),
        ({"query": "status = any"}, "live records"),
        ({"profile": "None such"}, "no export profile named"),
        ({"sets": ["Names"]}, "is a search of authorities"),
        ({"items": "holdings", "query": "245 exists"}, "no filter named"),
        ({"contact": "me@localhost"}, "full domain name"),
    ],
)
def test_a_wrong_feed_is_refused(admin, api_for, given, message):
    make_feed()
    SavedSearch.objects.create(name="Names", record_type="authority", query="100 exists")

    response = api_for(admin).post("/api/oai-feeds", {"name": "New", **given}, content_type="application/json")

    assert (message in response.text, Feed.objects.count(), Stream.with_internal.count()) == (True, 1, 1)


def test_nobody_can_take_a_feeds_changes_through_its_stream(admin, api_for, client_for):
    records.create(bib(1, "Emma"))
    feed, api, browser = make_feed(), api_for(admin), client_for(admin)
    path = f"streams/{feed.stream_id}"

    refused = [api.get(f"/api/{path}/changes"), api.delete(f"/api/{path}/markers"), api.delete(f"/api/{path}")]
    refused += [browser.get(f"/feeds/{path}/"), browser.post(f"/feeds/{path}/export/")]
    namesake = api.post("/api/streams", {"name": feed.stream.name, "items": "bibs"}, "application/json").json()
    changes = api.get(f"/api/streams/{namesake['id']}/changes").json()["items"]
    for change in changes:
        change["stream_id"] = feed.stream_id
    api.post(f"/api/streams/{namesake['id']}/consume", {"items": changes}, "application/json")

    assert [each.status_code for each in refused] == [404] * 5
    assert [each["id"] for each in api.get("/api/streams").json()["items"]] == [namesake["id"]]
    assert (len(changes), Harvester(feed).titles()) == (1, ["Emma"])


def test_a_feed_follows_a_renamed_tag_and_keeps_its_saved_search(db):
    package = make_package("Journals", ["Cell", "Gut"])
    annotating.tag_holdings([holding(package, "Cell").pk], add=["Core"])
    search = SavedSearch.objects.create(name="Titled", query="245 exists")
    make_feed("Bibs", saved="Titled")
    harvester = Harvester(make_feed(items="holdings", filter="tag=Core"))

    annotating.rename_tag(Tag.objects.get(), "Anchor")

    assert harvester.titles() == ["Cell."]
    with pytest.raises(InputError, match="OAI-PMH feed Bibs"):
        search.delete()


def test_the_page_shows_the_last_harvests_and_only_to_admins_the_address(
    admin, staff, client_for, settings, monkeypatch
):
    settings.OAI_PAGE_SIZE = 2
    monkeypatch.setattr(harvests, "KEPT", 2)
    records.create(*(bib(number, "Title") for number in range(3)))
    feed = make_feed()
    for _ in range(2):
        Harvester(feed).harvest()
    Client(headers={"User-Agent": "<VuFind>"}).get(
        path_of(feed), {"verb": "ListIdentifiers", "metadataPrefix": "marc21"}
    )

    page = client_for(staff).get(feed.get_absolute_url()).text

    rows = [
        [" ".join(cell.text_content().split())[:12] for cell in row][1:] for row in html.fromstring(page).iter("tr")
    ]
    assert rows[1:] == [
        ["<VuFind>", "Identifiers ", "2", "0", "Not finished"],
        ["Unnamed", "marc21 From ", "3", "0", "Complete"],
    ]
    assert (path_of(feed) in page, path_of(feed) in client_for(admin).get(feed.get_absolute_url()).text) == (
        False,
        True,
    )


def in_the_list(client):
    """The one consumer, and what the list then fetches as its pending changes."""
    [consumer] = consumers.everyone()
    [url] = html.fromstring(client.get(reverse("feeds:consumers")).text).xpath("//td//@hx-get")
    return consumer, " ".join(html.fromstring(client.get(url).text).text_content().split())


def test_the_list_of_consumers_says_when_a_feed_was_harvested_and_what_is_pending(staff, client_for, settings):
    settings.OAI_PAGE_SIZE = 2
    ids = records.create(*(bib(number, "Title") for number in range(3)))
    harvester, client = Harvester(feed := make_feed(query="245 exists")), client_for(staff)
    harvester.page()
    ask(feed, "ListIdentifiers", metadataPrefix="marc21", until="2020-01-01")
    consumer, pending = in_the_list(client)
    assert (consumer.contents, consumer.arrived_at, pending) == ("Bibs; Query: 245 exists", None, "3 new")

    harvester.harvest()
    consumer, pending = in_the_list(client)
    assert (consumer.arrived_at, pending) == (feed.harvests.last().answered_at, "Up to date")
    records.update(ids[0], bib(0, "Changed"))
    records.update(ids[1], bib(1, "Deleted", status="d"))
    assert in_the_list(client)[1] == "1 changed 1 deleted"


def test_a_feed_whose_query_breaks_refuses_its_harvesters_and_loses_nothing(staff, client_for):
    run_import([bib(1, "Emma")], record_set="E-books")
    harvester = Harvester(feed := make_feed(query='record_set = "E-books"'))
    harvester.harvest()
    run_import([bib(2, "Ulysses")], record_set="E-books")

    RecordSet.objects.update(name="Books")

    assert status_at(path_of(feed)) == 500
    assert "E-books" in in_the_list(client_for(staff))[0].problem
    edit_feed(feed, query='record_set = "Books"')
    assert (consumers.troubled(), harvester.titles()) == ([], ["Emma", "Ulysses"])


def test_after_a_restore_a_feed_sends_everything_again_and_says_so_until_a_full_harvest(db):
    run_import([bib(1, "Emma")], record_set="Books")
    harvester = Harvester(feed := make_feed())
    harvester.harvest()

    assert catching_up.after_restore() == 1

    assert [title_of(record) for _, record in harvester.harvest()] == ["Emma"]
    ask(feed, "ListRecords", metadataPrefix="marc21", until="2020-01-01")
    assert len(Harvester(feed, set=f"record-set-{RecordSet.objects.get().pk}").harvest()) == 1
    assert [each.problem for each in consumers.troubled()] == [overview.RESTORED]
    Harvester(feed, until=harvester.since["from"]).harvest()
    assert consumers.troubled() == []


def test_an_admin_makes_a_feed_of_titles_and_tries_it(site, admin):
    site.sign_in(admin)
    page = site.go("Consumers")
    page.get_by_role("link", name="New OAI-PMH feed").click()
    page.get_by_label("Name").fill("Journals")
    page.get_by_label("Query").fill("245 exists")
    page.get_by_label("Offers").select_option("holdings")
    expect(page.get_by_label("Query")).to_be_hidden()
    page.get_by_role("button", name="Create feed").click()
    page.get_by_label("Query").clear()
    page.get_by_role("button", name="Create feed").click()

    page.get_by_role("link", name="Identify").click()

    expect(page.locator(".pretty-print")).to_contain_text("<repositoryName>Journals")


def test_the_secret_is_in_no_log_and_no_table(admin, api_for, monkeypatch, capsys):
    response = api_for(admin).post(
        "/api/oai-feeds", {"name": "A"}, "application/json", headers={"Idempotency-Key": "k"}
    )
    secret = response.json()["address"].rpartition("/")[2]
    ask(Feed.objects.get(), "ListRecords", metadataPrefix="marc21")
    written = []
    handler = next(each for each in logging.getLogger().handlers if each.name == "stderr")
    monkeypatch.setattr(handler, "emit", lambda record: written.append(handler.format(record)))
    monkeypatch.setattr(verbs, "respond", lambda *_: 1 / 0)

    assert Client(raise_request_exception=False).get(f"/oai/{secret}").status_code == 500

    assert "Internal Server Error: /oai/…" in written[0]
    rows = [list(model.objects.values()) for model in (Feed, AuditEntry, AnsweredRequest, harvests.Harvest)]
    assert secret not in f"{written} {rows}"


def test_one_kbapp_harvests_another_and_ends_with_the_same_records(kbapp, web_server, tmp_path):
    def other(*arguments):
        result = kbapp(*arguments, env=os.environ | {"KBAPP_HOME": str(tmp_path / "other")})
        assert result.returncode == 0, result.stderr
        return result

    ids = records.create(*(bib(number, f"Œuvre <{number}>") for number in range(5)), bib(9, "Private"))
    address = kbapp("add_oai_feed", "Partner", "--query", "not 245$a = Private").stdout.splitlines()[-1]
    address = web_server + urlsplit(address).path  # Other tests may have started other servers since.
    other("add_source", "Partner", "--url", address, "--oai")
    other("fetch_source", "Partner")

    records.update(ids[0], bib(0, "Changed"))
    records.update(ids[1], bib(1, "Deleted", status="d"))
    records.update(ids[2], bib(2, "Private"))
    records.update(ids[3], with_suppression(bib(3, "Œuvre <3>"), True))
    records.create(bib(6, "New"))
    job = run_import([bib(7, "Undone")])
    other("fetch_source", "Partner")

    records.update(ids[3], bib(3, "Œuvre <3>"))
    run_undo(job)
    other("fetch_source", "Partner")

    [exported] = other("export_marc", "--all", "--output", tmp_path, "--json").json["files"][:1]
    theirs = [
        [each for each in parse(frame)[0].fields if "(OAI)" not in each[1]] for frame in frames(tmp_path / exported)
    ]
    ours = [stored.decode(bytes(each.marc)).fields for each in Record.objects.live().exclude(label="Private")]
    assert (len(ours), sorted(theirs)) == (4, sorted(ours))
