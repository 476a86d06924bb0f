"""Files that a consumer fetches, from a secret address or a mailed link."""

import re
from urllib.request import urlopen

import pytest
from django.test import Client
from playwright.sync_api import expect

from exports.feeds import jobs
from tests.exports.feeds.support import a_year_passes, changes
from tests.holdings.factories import make_package
from tests.support import eventually, files_of

BOTH = [("NEW", "Cell"), ("NEW", "Nature")]


def fetch(address, method="get", client=None, **headers):
    response = getattr(client or Client(enforce_csrf_checks=True), method)(address, headers=headers)
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def test_the_address_always_has_the_latest_file_until_it_is_revoked(save, api_for, client_for, librarian):
    saved = save()
    address = saved.to(kind="address")["address"]
    assert Client().get(address).status_code == 404
    saved.run()
    make_package("Journals", ["Brain"])
    [latest] = files_of(saved.run()).values()
    a_year_passes()
    assert fetch(address) == fetch(address) == latest
    assert saved.states == ["replaced", "arrived"]

    assert api_for(librarian).get(f"/api/{saved.path}/destination").json()["address"] == ""
    assert address not in client_for(librarian).get(f"/feeds/saved/{saved.id}/").text
    new = saved.send(f"{saved.path}/destination/revoke")["address"]
    assert (Client().get(address).status_code, fetch(new)) == (404, latest)


def test_a_consumer_that_fetches_seldom_or_badly_misses_no_change(save, work, client_for, admin):
    saved = save(only_changes=True)
    address = saved.to(kind="address")["address"]
    saved.run()
    fetch(address, "head"), fetch(address, client=client_for(admin))
    make_package("Journals", ["Nature", "Brain"])
    saved.run()
    a_year_passes()
    assert (saved.states, saved.pending) == (["replaced", "offered"], 2)

    cut_short = Client().get(address)
    next(cut_short.streaming_content)
    cut_short.close()
    make_package("Journals", ["Nature"])
    saved.run()
    assert changes(fetch(address)) == [("NEW", "Nature"), ("NEW", "Brain")]
    work()
    assert (changes(fetch(address)), saved.pending) == ([("NEW", "Nature"), ("DELETED", "Brain")], 0)


def test_the_next_file_makes_up_for_one_that_was_lost_after_it_left(save):
    def next_file(*titles):
        make_package("Journals", titles)
        job = saved.run()
        return sorted(changes(fetch(address))), job.total, job.result.get("repeated")

    saved = save(only_changes=True)
    address = saved.to(kind="address")["address"]
    assert next_file("Cell", "Nature") == (BOTH, 2, None)
    assert next_file("Cell", "Nature") == (BOTH, 0, None)
    assert next_file("Nature") == ([("DELETED", "Cell"), ("NEW", "Nature")], 2, 1)
    assert next_file("Nature", "Brain") == ([("DELETED", "Cell"), ("NEW", "Brain")], 2, 1)
    assert next_file("Nature", "Brain", "Gut") == ([("NEW", "Brain"), ("NEW", "Gut")], 2, 1)
    assert saved.pending == 0


def test_a_fetch_during_a_run_makes_it_start_from_that_file(save, monkeypatch):
    saved = save(only_changes=True)
    address = saved.to(kind="address")["address"]
    saved.run()
    make_package("Journals", ["Nature"])
    write, fetched = jobs.write_changes, []

    def write_while_fetched(*arguments):
        fetched.extend([] if fetched else changes(fetch(address)))
        return write(*arguments)

    monkeypatch.setattr(jobs, "write_changes", write_while_fetched)
    saved.run()
    assert (fetched, changes(fetch(address))) == (BOTH, [("DELETED", "Cell"), ("NEW", "Nature")])


def test_a_consumer_that_names_its_last_file_gets_one_that_it_lost(save):
    saved = save(only_changes=True)
    address, tags = saved.to(kind="address")["address"], []
    for titles in (["Cell"], ["Cell", "Nature"], ["Nature"]):
        make_package("Journals", titles)
        saved.run()
        held = tags[-1] if tags else '""'
        tags.append(Client().head(address)["ETag"])
        fetch(address, If_None_Match=held)
        assert Client().get(address, headers={"If-None-Match": tags[0]}).status_code == (200 if tags[1:] else 304)
    assert changes(fetch(address, If_None_Match=tags[0])) == [("NEW", "Nature")]
    assert changes(fetch(address, If_None_Match=tags[1])) == [("DELETED", "Cell")]
    assert Client().get(address, headers={"If-None-Match": tags[2]}).status_code == 304


@pytest.fixture
def links(settings, mailoutbox):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "127.0.0.1", "http://testserver"  # Tests keep mail in memory.
    return lambda: [re.search(r"http://\S+", mail.body)[0] for mail in mailoutbox]


def test_a_mailed_link_counts_once_it_is_downloaded(save, links, mailoutbox):
    saved = save(only_changes=True)
    saved.to(recipients="a@example.org, b@example.org")
    saved.run()
    assert "Download" in Client().get(links()[0]).text
    make_package("Journals", ["Cell", "Nature", "Brain"])
    saved.run()
    assert ([mail.to for mail in mailoutbox], saved.pending) == ([["a@example.org", "b@example.org"]] * 2, 3)
    assert [changes(fetch(link, "post")) for link in links()] == [[*BOTH, ("NEW", "Brain")]] * 2
    assert (saved.states, saved.pending) == (["replaced", "arrived"], 0)
    saved.to(recipients="a@example.org")
    assert {Client().post(link).status_code for link in links()} == {404}


def test_an_admin_gives_a_stream_an_address_in_the_browser(package, site, admin):
    page = site.sign_in(admin)
    page.goto("/feeds/")
    page.get_by_role("link", name="New stream").click()
    page.get_by_label("Name").fill("Discovery")
    page.get_by_role("button", name="Create stream").click()
    page.get_by_role("button", name="Schedule or deliver").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add a destination").click()
    page.get_by_label("Send to").select_option("address")
    expect(page.get_by_label("Address", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Save").click()
    address = page.get_by_text(f"{site.url}/feeds/latest/").inner_text()
    page.get_by_role("button", name="Run now").click()
    expect(page.get_by_text("count as sent once their file has arrived")).to_be_visible()
    page.goto("/feeds/")
    expect(page.locator("tbody tr")).to_contain_text([re.compile("Discovery.*Not yet.*2 new.*1 file waiting", re.S)])

    with urlopen(address) as response:
        assert changes(response.read()) == BOTH
    eventually(lambda: page.reload() and not page.get_by_text("file waiting").count())
    expect(page.locator("tbody tr")).to_contain_text("Up to date")
