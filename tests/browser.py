"""Fixtures for tests in a real browser."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.urls import reverse
from playwright.sync_api import Page, expect, sync_playwright

from kbapp.menu import TASKS
from kbapp.web import is_listening
from tests.install import find_chromium
from tests.support import eventually, free_port, running, signed_in_client

WCAG_21_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}


@dataclass
class Site:
    url: str
    page: Page

    def sign_in(self, user):
        """By cookie, which spares each test the slow hashing of a password."""
        session = signed_in_client(user).session.session_key
        self.page.context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": self.url}])
        self.page.goto("/")
        return self.page

    def go(self, label):
        """To one of the menu's pages, by the sidebar and then its tab."""
        [task] = (each for each in TASKS if label in each.pages)
        sidebar = self.page.get_by_role("navigation", name="Main")
        with self.page.expect_navigation():
            sidebar.get_by_role("link", name=re.compile(f"^({task.label}|{label})$")).click()
        if urlsplit(self.page.url).path != reverse(task.pages[label]):
            with self.page.expect_navigation():
                self.page.get_by_label("Related pages").get_by_role("link", name=label, exact=True).click()
        return self.page

    def check_accessibility(self):
        violations = Axe().run(self.page, options=WCAG_21_AA).response["violations"]
        assert {each["id"]: [node["html"] for node in each["nodes"]] for each in violations} == {}


@pytest.fixture(scope="session")
def chromium():
    path = find_chromium()
    assert path, "Chromium is not installed. ./run test installs it."
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def web_server(django_db_setup):
    port = free_port()
    with running("web", "--port", port):
        eventually(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def site(web_server, workers, chromium):
    """The real server and workers, and a page that fails the test on any script error or CSP violation."""
    problems = []
    with chromium.new_context(base_url=web_server, viewport={"width": 1360, "height": 900}) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield Site(web_server, page)
    assert problems == []
