"""Follows links through the sample data to one page of each kind, and holds each to the same standards.

Each check of each page is a subtest, so one failure hides no other, and the sample data is still loaded only once.
After adding a page or changing its queries, rewrite the table with UPDATE_QUERY_COUNTS=1 and read the difference.
"""

import json
import os
import re
from collections import deque
from datetime import timedelta
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from django.db import connection
from django.db.models import Value
from django.db.models.functions import Concat
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils import timezone
from lxml import html

from accounts.models import User
from catalog.models import Record
from holdings.models import Note
from jobs.models import Job
from jobs.processes import Supervisor
from kbapp import demo

QUERY_COUNTS = Path(__file__).with_name("query_counts.json")
DESKTOP, PHONE = {"width": 1360, "height": 900}, {"width": 375, "height": 740}
SCROLLS_SIDEWAYS = """[...document.querySelectorAll("html, .table-wrap:has(.stacks, .jobs)")]
    .some((box) => box.scrollWidth > box.clientWidth)"""
# Axe's time grows with the page, so it sees the menu on the home page alone, and the first ten rows of a table.
DROP_REPEATS = """document.querySelectorAll("#menu, tbody tr:nth-child(n + 11)").forEach((each) => each.remove())"""


def kind_of(url):
    """The view's name, with what else decides how the page is made."""
    address = urlsplit(url)
    match = resolve(address.path)
    details = [match.kwargs.get("kind")]
    if match.view_name == "jobs:detail":
        details.append(Job.objects.get(pk=match.kwargs["job_id"]).kind)
    if "record_id" in match.kwargs:
        details.append(Record.objects.get(pk=match.kwargs["record_id"]).record_type)
    if match.view_name == "overlap:report" and address.query:
        details.append("of a package")
    return " ".join(filter(None, [match.view_name, *details]))


def crawl(client, subtests, *urls):
    """{kind of page: (url, number of queries)} for the first of each kind that links lead to."""
    pages, seen, queue = {}, set(), deque(urls)
    while queue:
        url = queue.popleft()
        if (kind := kind_of(url)) in seen:
            continue
        seen.add(kind)
        with subtests.test("opens", url=url):
            with CaptureQueriesContext(connection) as queries:
                response = client.get(url)
            assert response.status_code == 200
            if response["Content-Type"].startswith("text/html"):
                pages[kind] = url, len(queries)
                links = [urljoin(url, href) for href in html.fromstring(response.text).xpath("//a/@href")]
                queue.extend(link for link in links if link.startswith("/"))
    return pages


def check_the_sample_data(client, said, subtests):
    with subtests.test("the demo prints passwords that work"):
        passwords = dict(re.findall(r"sign in as (\S+) with (\S+)", "\n".join(said)))
        assert User.objects.get(username="demo-staff").check_password(passwords["demo-staff"])
    with subtests.test("the demo has last week's files"):
        assert client.get("/jobs/", {"day": timezone.localdate() - timedelta(days=7)}).context["page"].rows


def check_queries(pages, subtests):
    counts = {kind: queries for kind, (_, queries) in sorted(pages.items())}
    if os.environ.get("UPDATE_QUERY_COUNTS"):
        QUERY_COUNTS.write_text(json.dumps(counts, indent=2) + "\n")
    allowed = json.loads(QUERY_COUNTS.read_text())
    with subtests.test("links lead to the pages in the table, and no others"):
        assert counts.keys() == allowed.keys()
    for kind in counts.keys() & allowed.keys():
        with subtests.test("makes few queries", page=kind):
            assert counts[kind] <= allowed[kind]


def check_in_the_browser(site, url, subtests):
    page = site.page
    page.goto(url)
    for size in (PHONE, DESKTOP):
        with subtests.test("fits the screen", url=url, width=size["width"]):
            page.set_viewport_size(size)
            assert not page.evaluate(SCROLLS_SIDEWAYS)
    if url != "/":
        page.evaluate(DROP_REPEATS)
    site.check_accessibility()


def test_every_page_makes_few_queries_is_accessible_and_fits_the_screen(site, admin, client_for, subtests):
    with Supervisor(demo.services()) as services:
        services.keep_running()
        demo.load((said := []).append)
    check_the_sample_data(client_for(admin), said, subtests)
    Job.objects.update(description=Concat("description", Value(" from_a_long_file_name" + "_global" * 12)))
    note = Note.objects.earliest("pk").pk  # Few packages and titles have one to link to.

    pages = crawl(client_for(admin), subtests, "/", f"/notes/{note}/", f"/notes/{note}/delete/")

    check_queries(pages, subtests)
    site.sign_in(admin)
    for url, _ in pages.values():
        with subtests.test("is accessible", url=url):
            check_in_the_browser(site, url, subtests)
