"""Follows links to every form, presses each button twice, and saves each edit form from a stale page.

An address that the walk does not reach fails it. For a new form, add to `library` what makes it appear, and to ANSWERS
any value that cannot be guessed.
"""

import json
from collections import deque
from contextlib import contextmanager
from copy import deepcopy
from urllib.parse import urljoin, urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve, reverse
from lxml import html

from accounts.models import Role, User
from catalog.edits.batch.models import SavedRules
from catalog.edits.record_editor.drafts import digest_of
from catalog.linking import demo as linking_demo
from catalog.models import Record
from catalog.search import results
from changes.models import Stream
from common.bulk import fetch
from exports.feeds.destinations.models import Destination
from exports.feeds.models import ConsumerAhead
from exports.marc.models import RecordFieldSet
from exports.oai import catching_up
from holdings import annotating
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Simulator
from holdings.models import Agreement, Holding, Package
from holdings.versions import change_package
from imports.models import RecordSet
from imports.profiles import demo as profiles_demo
from imports.sources.models import Source
from jobs.models import Job, Schedule
from jobs.submit import submit
from tests.catalog.records import bib
from tests.forms import open_form, values_of
from tests.holdings.holdingsiq.support import connect, sync
from tests.holdings.kbart.lists import journal, title_list
from tests.imports.sources import support as sources
from tests.imports.support import marc
from tests.jobs.sample import Sample
from tests.kbapp.library import Script, fill
from tests.support import PASSWORD, work_off
from transfers import keys
from transfers.servers.models import Server

# Addresses that no link of a signed-in user leads to, and that take no form of theirs.
NOT_WALKED = {
    "health",
    "ready",
    "accounts:sign_in",
    "accounts:single_sign_on",
    "accounts:sso_callback",
    "destinations:latest",
    "destinations:link",
    "holdingsiq:progress",
    "jobs:toast",
    "oai:answer",
    "oai:answer_with_slash",
    "jobs:download_all",
    "imports:originals",
    "imports:original",
}
# Buttons that only draw something, by view or by the button's name.
ONLY_SHOW = {
    "eholdings:preview",
    "marc_exports:preview",
    "marc_exports:ticked",
    "batch:ticked",
    "batch:trial",
    "rearrange",
}
LONG_PASSWORD = "a walk in the park"
A_RULE = {"rules-action": "remove", "rules-field": "590"}
A_RECORD = "=LDR  00000nam  2200000   4500\n=245  00$aWalked"
TYPED = {"text": A_RECORD, "reviewed": digest_of(A_RECORD)}
ANSWERS = {
    "batch:start": {"source": "all", **A_RULE},
    "batch:new_rules": A_RULE,
    "record_editor:new": TYPED,
    "record_editor:record": TYPED,
    "accounts:add_user": {"new_password": LONG_PASSWORD},
    "accounts:change_password": {
        "old_password": PASSWORD,
        "new_password1": LONG_PASSWORD,
        "new_password2": LONG_PASSWORD,
    },
    "holdings:tags": {"tags": "Walked"},
    "holdings:tag_packages": {"tags": "Walked"},
    "holdings:tag_titles": {"tags": "Walked"},
    "holdings:new_proxy_pattern": {"pattern": "https://proxy.example/login?url={targetURL}"},
    "holdingsiq:new": {"customer_id": CUSTOMER_ID, "api_key": API_KEY, "url": "http://127.0.0.1:1"},
    "destinations:edit": {"url": "walked"},
    "sources:add": {"provider": "P", "package": "Walked"},
    "eholdings:save_field_set": {"name": "Walked"},
    "marc_exports:save_field_set": {"name": "Walked"},
    "search:new_saved": {"query": "245 exists"},
    "search:index": {"field": "856$u"},
}
FILES = {
    "sources:add_many": b"name,url,provider,package\nWalked,walked,P,Walked\n",
    "instances:load": b'{"title": "Walked"}',
    "marc_exports:start": b"b1",
    "imports:start": marc([bib("245 00$aWalked")]),
}
LOCAL_DATA = b"Title Name,Coverage Statement\nOther,Some issues\n"
FIELDS_TRIED = 6
BY_TYPE = {"date": "2027-01-01", "email": "walker@example.org", "number": "1"}


@pytest.fixture
def library(admin, api_for, settings, monkeypatch):
    """Something of every kind, in every state that has a form. Gives the pages that only a search leads to."""
    settings.EMAIL_HOST = "127.0.0.1"  # Tests keep mail in memory.
    script = Script(api_for(admin))
    package, _ = fill(script)
    linking_demo.load(admin)
    profiles_demo.load(admin)
    SavedRules.objects.create(name="No notes", rules=[{"action": "remove", "field": "5XX"}])
    script.send("holdings/tags", ids=[Holding.objects.earliest("pk").pk], add=["Core"])
    script.send("saved-searches", name="Titled", query="245 exists")
    RecordFieldSet.objects.create(name="Brief", choices={"bib_fields": ["title"]})
    monkeypatch.setattr(results, "MOST_READ_FOR_A_PAGE", 0)
    script.send("access-status-types", name="Trial")
    script.send("proxy-patterns", name="ezproxy", pattern="https://proxy.example/?url={targetURL}")
    annotating.link_agreement(Package.objects.get(pk=package), Agreement.objects.get())
    script.send("authority-control/decisions", decision="accept", show="type_changed", everything=True, correct=True)
    work_off()
    script.upload("imports", "tried.mrc", marc([bib("245 10$aTried")]), dry_run=True)
    script.upload("imports", "set.mrc", marc([bib("001 s1", "245 10$aSupplied")]), record_set="E-books")
    RecordSet.objects.update(package=package)
    RecordSet.objects.create(name="Unused")
    script.send("marc-export-profiles", name="Unused")
    catching_up.after_restore()
    script.upload("instances/loads", "instances.jsonl", FILES["instances:load"])
    script.upload("local-data-loads", "local.csv", LOCAL_DATA, package=package, dry_run=True)
    titles = [journal(f"Title {number}", "") for number in range(20)]
    script.upload("kbart-loads", "long.txt", title_list(*titles).encode(), provider="P", package="Long")
    add_sources(admin, settings)
    consumers = add_destinations(script)
    short = {
        "file": SimpleUploadedFile("short.txt", title_list(titles[0]).encode()),
        "provider": "P",
        "package": "Long",
    }
    script.client.post("/api/kbart-loads", short)
    submit(Sample, {"then": "refuse"}, admin)
    leaver = User.objects.create(username="a-leaver", role=Role.LIBRARIAN)
    Schedule.objects.update(owner=leaver)
    with Simulator(holdings=20) as simulator:
        connection = connect(simulator)
        sync(connection)
        synced = connection.packages.earliest("pk")
        change_package(synced, hidden=not synced.hidden)
        submit(Sample, {}, admin)
        script.client.post("/api/imports", {"file": SimpleUploadedFile("queued.mrc", FILES["imports:start"])})
        yield [
            "/",
            f"/overlap/?package={package}",
            f"/holdingsiq/search/?q={synced.name}&connection={connection.pk}",
            "/exports/eholdings/field-sets/recall/?field_set=Études",
            "/exports/marc/field-sets/recall/?field_set=Brief",
            "/catalog/bibs/",
            *consumers,
            "/catalog/bibs/?query=245+exists",
            reverse("catalog:versions", args=[Record.objects.latest("version", "pk").pk]),
            reverse("linking:titles", args=[Record.objects.earliest("pk").pk]),
            *(each.get_absolute_url() for each in Record.objects.filter(label="Études")),
            Holding.objects.earliest("pk").get_absolute_url(),
            *(reverse("feeds:stream", args=[each.pk]) for each in Stream.objects.filter(name="Études")),
            *(
                each.get_absolute_url()
                for model in (Job, Package, RecordSet, Source, Server)
                for each in model.objects.all()
            ),
        ]


def add_sources(admin, settings):
    """One with a held file, and one whose server has a new host key."""
    User.objects.filter(pk=admin.pk).update(email="admin@example.org")
    held = sources.add("held", "Held", approve_each=True)
    sources.deliver(settings.SOURCE_FOLDERS[0] / "held", title_list(journal("Held", "")))
    sources.fetch(held)
    sources.add("sftp://127.0.0.1:1/out", "Stopped", username="me", password="pw")
    Server.objects.exclude(pk=held.server_id).update(offered_host_key=keys.new_pair()[1])


def add_destinations(script):
    """One that has failed, and one with an address, whose consumer is ahead after a restore."""
    pages = []
    for name, where in {"Failed": {"url": "failed"}, "Fetched": {"kind": "address"}}.items():
        stream = script.send("streams", name=name, items="packages")["id"]
        saved = script.send(f"streams/{stream}/destination", "put", **where)["saved_export"]
        script.send(f"saved-exports/{saved}/run")
        pages.append(f"/feeds/saved/{saved}/")
    Destination.objects.filter(kind="folder").update(failure="The server was silent.")
    ConsumerAhead.objects.create(stream_id=stream)
    return [*pages, "/feeds/"]


def view_of(url):
    return resolve(urlsplit(url).path).view_name


def views(patterns, prefix=""):
    for each in patterns:
        if not isinstance(each, URLResolver):
            yield prefix + each.name
        elif each.namespace not in ("api", "folio"):
            yield from views(each.url_patterns, f"{each.namespace}:" if each.namespace else prefix)


def kind_of(url):
    match = resolve(urlsplit(url).path)
    kind, is_saved = match.kwargs.get("kind"), match.kwargs.get("profile_id", "")
    return match.view_name, kind, str(is_saved).isdigit()


def crawl(client, urls):
    """{url: page} for these, and the first of each other kind that links lead to."""
    pages, seen, queue = {}, set(map(kind_of, urls)), deque(urls)
    while queue:
        response = client.get(url := queue.popleft())
        is_page = response.status_code == 200 and response["Content-Type"].startswith("text/html") and response.content
        pages[url] = page = html.fromstring(response.text if is_page else "<p></p>")
        for link in (urljoin(url, each) for each in page.xpath("//a/@href | //@hx-get")):
            if link.startswith("/") and kind_of(link) not in seen:
                seen.add(kind_of(link))
                queue.append(link)
    return pages


def filled_in(form, view):
    """What is there already, with something for each field that needs it, and the first box of each list ticked."""
    values = values_of(form)
    for field in form.xpath(".//*[@name][@required or @type='file'][not(@disabled)]"):
        if field.get("type") == "file":
            values[field.name] = FILES.get(view, title_list(journal("Walked", "")).encode())
        elif not any(values.get(field.name, ())):
            options = field.xpath(".//option[@value != '']/@value")
            values[field.name] = options[0] if options else BY_TYPE.get(field.get("type"), "Walked")
    for name in form.xpath(".//input[@type='text'][@required]/@name")[:1]:
        values[name] = "Walked"  # Saving an edit form as it is may write nothing.
    for name in form.xpath(".//@data-tick-all"):
        values[name] = form.xpath(f".//input[@name='{name}']/@value")[:1]
    return values | ANSWERS.get(view, {})


def presses(url, page):
    """Each button that posts: its address, its name, what it sends, and whether htmx sends it."""
    for button in page.xpath("//button[not(ancestor::template)] | //*[@hx-post][not(self::form)]"):
        named = button.get("hx-include", "").removeprefix("#") or button.get("form")
        form = page.get_element_by_id(named, None) if named else next(button.iterancestors("form"), None)
        if form is not None and form.tag != "form":
            form = html.fromstring(f"<form>{html.tostring(form, encoding=str)}</form>")
        if (address := button.get("hx-post")) is None and form is not None and button.get("type") != "button":
            address = form.get("hx-post")
        by_htmx = address is not None
        if not by_htmx:
            if form is None or form.get("method") != "post" or button.get("type") == "button":
                continue
            address = button.get("formaction") or form.get("action", "")
        address = urljoin(url, address)
        values = json.loads(button.get("hx-vals", "{}")) | ({} if form is None else filled_in(form, view_of(address)))
        if name := button.get("name", ""):
            values[name] = button.get("value", "")
        yield address, name, values, by_htmx


@contextmanager
def trial(client):
    """A browser whose doings are undone afterwards."""
    browser = Client()
    browser.cookies = deepcopy(client.cookies)
    with transaction.atomic():
        yield browser
        transaction.set_rollback(True)


def rows_written():
    statement = """
        SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables
        WHERE relname != 'accounts_answeredrequest'
    """
    return fetch(statement)[0][0]


def writes(browser, address, values, by_htmx):
    # static/kbapp.js gives an htmx button its key, which tests/accounts/test_repeats.py sees in a browser.
    headers = {"HX-Request": "true", "Idempotency-Key": "walk"} if by_htmx else {}
    files = {name: SimpleUploadedFile("walked.txt", value) for name, value in values.items() if type(value) is bytes}
    before = rows_written()
    browser.post(address, values | files, headers=headers)
    return rows_written() > before


def another_value(field, values):
    if field.get("type") == "checkbox":
        return None if field.name in values else "on"
    if field.tag == "select":
        return next((each for each in field.value_options if [each] != values.get(field.name)), None)
    return {"date": "2030-03-03", "email": "theirs@example.org", "number": "7", "time": "03:33"}.get(
        field.get("type"), "theirs"
    )


def undone_fields(client, url, position):
    """For each field that a colleague can change: whether the form that was opened before undoes that."""
    mine, found = open_form(client, url, position), {}
    fields = mine.element.xpath(
        ".//*[self::input or self::select or self::textarea][@name][not(ancestor::template or @disabled)]"
        "[not(@type='hidden' or @type='file' or @type='password' or @type='radio')]"
    )
    for field in fields[:FIELDS_TRIED]:
        if (theirs := another_value(field, mine.values)) is None and field.tag == "select":
            continue
        with trial(client) as mine.client:
            if mine.send(**{field.name: theirs}).status_code != 302:
                continue
            saved = open_form(mine.client, url, position).values.get(field.name)
            if saved == mine.values.get(field.name):
                continue
            mine.send()
            found[field.name] = open_form(mine.client, url, position).values.get(field.name) != saved
    return found


def test_every_form_acts_once_and_undoes_no_colleagues_save(library, client_for, admin):
    client = client_for(admin)
    pages = crawl(client, library)

    tried, acted, repeated, only_show = set(), set(), [], set(ONLY_SHOW)
    for url, page in pages.items():
        for address, name, values, by_htmx in presses(url, page):
            view = view_of(address)
            press = (kind_of(address), name, str(values.get(name)).split(" ")[0], view_of(url))
            if press in tried or only_show & {view, name}:
                continue
            with trial(client) as browser:
                if writes(browser, address, values, by_htmx):
                    tried.add(press)
                    acted.add(view)
                    repeated += [(url, address, name)] * writes(browser, address, values, by_htmx)
    posted_to = {view_of(address) for url, page in pages.items() for address, *_ in presses(url, page)}
    edits = {
        (view_of(url), url, name): is_undone
        for url, page in {kind_of(url): (url, page) for url, page in pages.items()}.values()
        for position, form in enumerate(page.xpath("//form[@method='post'][not(@action)]"))
        for name, is_undone in undone_fields(client, url, position).items()
    }
    reached = set(map(view_of, pages)) | posted_to
    faults = {
        "Not reached": set(views(get_resolver().url_patterns)) - reached - NOT_WALKED,
        "Did nothing, and may need ANSWERS": posted_to - acted - only_show,
        "Acted twice": repeated,
        "Could not be edited": {view for view in posted_to if view.partition(":")[2].startswith("edit")}
        - {view for view, *_ in edits},
        "Undid a colleague's save": [field for field, is_undone in edits.items() if is_undone],
    }
    assert not any(faults.values()), "\n".join(f"{fault}: {found}" for fault, found in faults.items() if found)
