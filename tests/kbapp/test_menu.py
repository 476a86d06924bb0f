from collections import deque
from urllib.parse import urlsplit

import pytest
from lxml import html

from accounts.models import Role, User
from tests.kbapp.test_access import NEEDS


def links(client, url, within):
    return html.fromstring(client.get(url).text).xpath(f"//nav[@aria-label='{within}']//a")


def test_staff_have_at_most_5_links_in_the_sidebar_and_an_admin_12(client_for, staff, admin):
    assert [link.text for link in links(client_for(staff), "/", "Main")] == [
        "Home",
        "Export manager",
        "Packages and titles",
        "Catalogue",
        "staff",
    ]
    assert len(links(client_for(admin), "/", "Main")) <= 12


@pytest.mark.parametrize("role", [Role.STAFF, Role.LIBRARIAN, Role.CATALOGUER, Role.ADMIN], ids=lambda role: role.label)
def test_links_lead_each_role_from_home_to_all_its_pages_and_no_others(role, client_for):
    client = client_for(User.objects.create(username="someone", role=role, password="unused"))
    reached, queue = {"/"}, deque(["/"])
    while queue:
        response = client.get(path := queue.popleft())
        assert response.status_code == 200, path
        found = {urlsplit(href).path for href in html.fromstring(response.text).xpath("//a/@href")}
        queue.extend(new := {each for each in found if each in NEEDS} - reached)
        reached |= new

    others = {
        each for each, needs in NEEDS.items() if Role.STAFF <= needs <= role and each[0] == "/" and "<" not in each
    }
    assert {each for each in others - reached if "<h1>" in answer(client, each)} == set()


def answer(client, path):
    response = client.get(path)
    return response.text if response.status_code == 200 else ""


def test_a_page_marks_its_task_and_has_tabs_for_the_others(client_for, librarian):
    def marked(url, within):
        return [(each.text, each.get("aria-current")) for each in links(client_for(librarian), url, within)]

    assert [each for each in marked("/catalog/authorities/", "Main") if each[1]] == [("Catalogue", "true")]
    assert marked("/catalog/authorities/", "Related pages") == [
        ("Bibs", None),
        ("Authorities", "page"),
        ("Browse headings", None),
        ("Saved searches", None),
    ]
    assert ("Load local data", "page") in marked("/local-data/", "Main")
    assert marked("/local-data/", "Related pages") == []
