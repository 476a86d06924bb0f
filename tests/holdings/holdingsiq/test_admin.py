"""Connections and their history, through the pages, the API and the commands."""

import csv
import io
import os
import subprocess
from datetime import timedelta

import httpx
import pytest
from django.db.models import F
from django.utils import timezone

from accounts.models import AuditEntry
from common.secrets import decrypt
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.jobs import FetchDetails, SyncHoldings
from holdings.holdingsiq.models import Connection
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Fault
from holdings.models import PackageLoad
from jobs.models import Job, Part, Schedule
from jobs.scheduler import fire_schedules
from tests.holdings.holdingsiq.support import at_vendor, connect, held, one_turn, sync
from tests.support import files_of, running

JSON = "application/json"
FIELDS = {"name": "Main", "url": "https://example.org", "customer_id": "s123", "api_key": "s3cret-key"}
PAGE_FIELDS = {**FIELDS, "strategy": "classic", "daily_quota": 10_000, "repeat": "daily", "at": "05:30"}


def test_the_key_is_stored_encrypted_and_never_shown(client_for, api_for, admin):
    client = client_for(admin)
    refused = client.post("/holdingsiq/new/", PAGE_FIELDS | {"url": "http://example.org"})
    assert "must start with https://" in refused.text
    saved = client.post("/holdingsiq/new/", PAGE_FIELDS, follow=True)
    connection = Connection.objects.get()
    assert (decrypt(connection.encrypted_key), connection.schedule.cron) == ("s3cret-key", "30 5 * * *")
    pages = [refused, saved, client.get(f"/holdingsiq/{connection.pk}/edit/"), api_for(admin).get("/api/connections")]
    assert [page.status_code for page in pages] == [200] * 4
    assert "s3cret" not in f"{[page.text for page in pages]} {vars(connection)}"
    assert list(AuditEntry.objects.filter(subject="Main").values_list("action", flat=True)) == ["Added connection"]


@pytest.mark.parametrize("status", ["400", "404", "409", "429", "502", "redirect"])
def test_a_key_that_the_vendor_echoes_goes_no_further(simulator, connection, client_for, admin, caplog, status):
    caplog.set_level("DEBUG")
    simulator.faults.append(Fault(status, times=1000))
    client = client_for(admin)
    jobs = [SyncHoldings.start(connection, admin), FetchDetails.start(connection, ["10-2000"], admin)]
    for job in jobs:
        one_turn(job)
    answers = [
        client.post(f"/holdingsiq/{connection.pk}/test/"),
        client.get("/holdingsiq/search/", {"connection": connection.pk}),
        *(client.get(each.get_absolute_url()) for each in [connection, *jobs]),
    ]
    rows = [list(model.objects.values()) for model in (Job, Part, AuditEntry, Schedule)]
    shown = [f"{answer.headers} {answer.text}" for answer in answers]
    assert all(f"HTTP {status.replace('redirect', '302')}" in text for text in shown)
    assert API_KEY not in f"{shown} {rows} {caplog.text}"


@pytest.mark.parametrize(
    "wrong", [{"api_key": ["s3cret-key"]}, {"api_key": "s3cret key"}, {"name": 1}, {"key": "s3cret"}]
)
def test_a_refused_request_does_not_repeat_the_key(api_for, admin, caplog, wrong):
    answer = api_for(admin).post("/api/connections", FIELDS | wrong, JSON)
    assert answer.status_code == 422
    assert "s3cret" not in answer.text + caplog.text


@pytest.mark.parametrize(
    ("field", "value"),
    [("name", "ebsco"), ("customer_id", "../other"), ("api_key", "a key"), ("api_key", ""), ("cron", "often")],
)
def test_the_api_names_the_field_that_is_wrong(connection, api_for, admin, field, value):
    answer = api_for(admin).post("/api/connections", FIELDS | {field: value}, JSON)
    assert (answer.status_code, [error["field"] for error in answer.json()["errors"]]) == (422, [field])


def test_an_address_copied_from_the_vendors_guide_works(db):
    form = ConnectionForm.with_changes(FIELDS | {"url": " https://example.org/rm/rmaccounts/s123/ "})
    assert (form.errors, form.cleaned_data["url"]) == ({}, "https://example.org")


def test_an_edit_keeps_the_key_but_never_sends_it_elsewhere(loaded, api_for, admin):
    api, url = api_for(admin), f"/api/connections/{loaded.pk}"
    changed = api.patch(url, {"name": "Renamed", "cron": "0 4 * * 1"}, JSON).json()
    assert (changed["name"], changed["cron"], changed["transaction_id"]) == (
        "Renamed",
        "0 4 * * 1",
        loaded.transaction_id,
    )
    assert api.patch(url, {"daily_quota": 500}, JSON).json()["cron"] == "0 4 * * 1"
    assert api.post(f"{url}/test").json() == {"offers_deltas": True}
    assert api.patch(url, {"url": "https://example.org"}, JSON).json()["errors"][0]["field"] == "api_key"
    assert api.patch(url, {"url": "https://example.org", "api_key": "new"}, JSON).json()["transaction_id"] == ""


def test_a_schedule_starts_a_sync(simulator, db, work):
    connection = connect(simulator, cron="0 6 * * *")
    fire_schedules(timezone.now() + timedelta(days=2))
    assert work(connection.syncs.get()).counts["added"] == 40


def test_removing_a_connection_keeps_its_holdings_for_one_of_the_same_name(simulator, loaded, api_for, admin, work):
    api, job = api_for(admin), SyncHoldings.start(loaded, None)
    assert api.delete(f"/api/connections/{loaded.pk}").status_code == 400
    work(job)
    assert api.delete(f"/api/connections/{loaded.pk}").status_code == 204
    assert not Schedule.objects.exists()
    assert sync(connect(simulator)).counts["unchanged"] == 40


@pytest.mark.parametrize(("decision", "status", "left"), [("approve", "successful", 20), ("discard", "cancelled", 40)])
def test_a_review_is_answered_once(simulator, loaded, api_for, admin, work, decision, status, left):
    for place in simulator.vendor.selected()[:20]:
        simulator.vendor.unselect(place)
    api = api_for(admin)
    job = work(Job.objects.get(pk=api.post(f"/api/connections/{loaded.pk}/syncs", {}, JSON).json()["id"]))
    assert sum(package["withdrawn"] for package in job.result["review"]["packages"]) == 20
    answers = [api.post(f"/api/syncs/{job.pk}/review", {"decision": decision}, JSON) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert (work(job).status, len(held(loaded))) == (status, left)


def test_titles_lost_this_week(simulator, loaded, client_for, staff):
    simulator.vendor.unselect(1)
    sync(loaded)
    PackageLoad.objects.update(loaded_at=F("loaded_at") - timedelta(days=8))
    simulator.vendor.unselect(2)
    simulator.vendor.move_url(3)
    sync(loaded)
    page = client_for(staff).get("/title-changes/?kind=withdrawn&days=7")
    assert [(change.holding.key, change.kind) for change in page.context["page"]] == [("100002", "withdrawn")]


def test_a_syncs_changes_download_as_csv_with_old_and_new_values(simulator, loaded, api_for, librarian, work):
    old = simulator.vendor.title_at(20)
    simulator.vendor.override(20, publication_title="=1+1")
    job, api = sync(loaded), api_for(librarian)
    [change] = api.get("/api/sync-changes", {"job": job.pk}).json()["items"]
    assert (change["old"], change["new"]) == ({"publication_title": old.name}, {"publication_title": "=1+1"})

    export = Job.objects.get(pk=api.post("/api/sync-changes/exports", {"job": job.pk}, JSON).json()["id"])
    [content] = files_of(work(export)).values()
    assert list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")))) == [
        {
            "Job": str(job.pk),
            "Date": f"{timezone.localtime(PackageLoad.objects.get(job_id=job.pk).loaded_at):%Y-%m-%d %H:%M}",
            "Change": "Changed",
            "Provider": "Fjordholm Forlag",
            "Package": "Fjordholm Cartography Collection",
            "Title": "'=1+1",
            "Title Id": "100020",
            "Print identifier": old.print_identifier,
            "Online identifier": old.online_identifier,
            "Column": "publication_title",
            "Was": old.name,
            "Now": "'=1+1",
        }
    ]


def test_the_api_searches_the_vendor(simulator, connection, api_for, librarian):
    api, title = api_for(librarian), simulator.vendor.title_at(0)
    found = api.get(f"/api/connections/{connection.pk}/titles", {"q": title.online_identifier, "field": "isxn"}).json()
    assert [(each["titleName"], len(each["customerResourcesList"])) for each in found["items"]] == [(title.name, 2)]
    found = api.get(f"/api/connections/{connection.pk}/packages", {"selection": "notselected"}).json()
    assert sorted(each["packageId"] for each in found["items"]) == ["2006", "2008", "2009", "2010", "2011"]


def test_the_commands_add_a_connection_and_sync_it(simulator, kbapp):
    add = ["add_connection", "Main", "--url", simulator.url, "--customer", CUSTOMER_ID]
    assert kbapp(*add, env=os.environ | {"HOLDINGSIQ_API_KEY": API_KEY}).returncode == 0
    result = kbapp("sync_holdings", "main", "--json")
    assert (result.returncode, result.json["total"]) == (0, 40)
    assert result.json["counts"] == {"added": 40, "updated": 0, "removed": 0, "unchanged": 0}
    assert held(Connection.objects.get()) == at_vendor(simulator)


def test_the_simulator_command_takes_switches_and_faults():
    options = ["--holdings", 20, "--set", "transactions=403", "--fault", "502,GET /$"]
    with running("simulate_holdingsiq", *options, stdout=subprocess.PIPE, text=True) as process:
        account = f"{process.stdout.readline().split()[1]}/rm/rmaccounts/{CUSTOMER_ID}"
        with httpx.Client(base_url=account, headers={"x-api-key": API_KEY}, trust_env=False) as http:
            statuses = [http.get(path).status_code for path in ("/", "/", "/reports/holdings/transactions")]
    assert statuses == [502, 200, 403]
