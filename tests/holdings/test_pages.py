from datetime import date
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import html

from holdings import annotating, jobs
from holdings.effective import effective_values
from holdings.models import AccessStatusType, Agreement, CustomLabel, LocalData, Note, Package, Tag
from jobs.models import Job
from tests.holdings.factories import holding, journal, make_package, row

MARKUP = '<script>alert("x")</script>'


@pytest.fixture
def client(client_for, librarian):
    return client_for(librarian)


@pytest.fixture
def package(db):
    return make_package("Big Deal", [journal("Nature", "0028-0836", "1997"), "Cell", "Botany"])


def texts(response, path):
    return [" ".join(node.text_content().split()) for node in html.fromstring(response.text).xpath(path)]


def names(response):
    return texts(response, "//td[1 = position() or preceding-sibling::td[1]/@class = 'tick']/a[1]")


def errors(response):
    return texts(response, "//ul[contains(@class, 'errorlist')]/li")


def tagged():
    return dict(LocalData.objects.exclude(tags=[]).values_list("holding__publication_title", "tags"))


def test_a_title_s_page_follows_its_identifiers_into_every_package(client, package):
    make_package("Bridge", [journal("Nature (London)", "00280836", "1950", "2000", online_identifier="1476-4687")])
    make_package("Online only", [journal("NATURE", online_identifier="1476-4687", begin="2010"), "Other"])
    make_package("Namesake", [journal("Nature", "9999-9994", "1800")])

    page = client.get(f"/titles/{holding(package, 'Nature').pk}/")

    assert names(page) == ["Big Deal", "Bridge", "Online only"]
    assert texts(page, "//td[2]/small") == ["1950 - Present", "1997 - Present", "1950 - 2000", "2010 - Present"]
    assert names(client.get("/titles/?q=nature")) == ["Nature", "Nature"]


def test_a_wrong_search_says_why_and_lists_nothing(client, package):
    page = client.get(package.get_absolute_url(), {"q": "0028", "field": "isxn"})
    assert (names(page), errors(page)) == ([], ["Enter a whole ISSN or ISBN, such as 0028-0836 or 978-1-4051-7784-9."])


def test_tagging_ticked_titles_and_all_that_match(client, package, work, monkeypatch):
    url = f"/packages/{package.pk}/titles/tags/"
    elsewhere = holding(make_package("Other", ["Elsewhere"]), "Elsewhere")
    client.post(url, {"holding": [holding(package, "Cell").pk, elsewhere.pk], "tags": " Core ,  Two  words"})
    client.post(f"{url}?q=nature", {"scope": "all", "tags": "core"})
    assert tagged() == {"Cell": ["Core", "Two words"], "Nature": ["Core"]}

    monkeypatch.setattr(jobs, "TAGGING_BATCH", 1)
    client.post(f"{url}?tag=Core", {"scope": "all", "tags": "Core", "action": "remove"})
    assert work(Job.objects.get()).outcomes == {"changed": 2, "unchanged": 0}
    assert tagged() == {"Cell": ["Two words"]}


def test_tagging_titles_of_every_package(client, package, work, monkeypatch):
    other = make_package("Other", ["Cell Reports", "Optics"])
    client.post(
        "/titles/tags/", {"holding": f"{holding(package, 'Botany').pk} {holding(other, 'Optics').pk} ", "tags": "A"}
    )
    monkeypatch.setattr(jobs, "TAGGING_BATCH", 1)
    client.post("/titles/tags/?q=cell", {"scope": "all", "tags": "B"})

    assert work(Job.objects.get()).description == "+B on titles of all packages"
    assert tagged() == {"Botany": ["A"], "Optics": ["A"], "Cell": ["B"], "Cell Reports": ["B"]}


def test_notes_agreements_and_a_package_s_proxy_show_on_a_title_s_page(client, package):
    url = holding(package, "Nature").get_absolute_url()
    agreement = Agreement.objects.create(name="Consortium licence", start_date=date(2024, 1, 1))
    form = {"name": "Big Deal", "provider_name": "Provider", "content_type": "E-Journal", "selected": "on"}

    client.post(f"/packages/{package.pk}/edit/", form | {"proxy": "openathens"})
    client.post(f"{url}notes/new/", {"title": "Ask about the backfile", "type": "Renewal"})
    client.post(f"{url}agreements/new/", {"agreement": agreement.pk})
    client.post(f"{url}edit/", {"custom_coverage_begin": "1980", "custom_value_1": "GEO-7"})

    page = client.get(url).text
    for text in ("openathens (inherited)", "Ask about the backfile", "Consortium licence", "1980 - Present", "GEO-7"):
        assert text in page


@pytest.mark.parametrize(("tags", "problem"), [("", "Type a tag"), ("a|b", "pipe"), ("x" * 101, "at most 100")])
def test_a_bad_tag_is_refused(client, package, tags, problem):
    page = client.post(f"/packages/{package.pk}/tags/", {"tags": tags}, follow=True)
    assert problem in texts(page, "//*[@id='toasts']")[0]
    assert not Tag.objects.exists()


def test_editing_a_title_in_a_package_and_clearing_it_again(client, package):
    nature, status = holding(package, "Nature"), AccessStatusType.objects.create(name="Trial")
    untouched = effective_values(nature)
    changes = {
        "selected": False,
        "hidden": True,
        "proxy": "ezproxy",
        "coverage_statement": "Some",
        "custom_value_5": "V",
    }
    form = {
        "custom_coverage_begin": ["2010/03", "2001", ""],
        "custom_coverage_end": ["present", "2005-12-31", ""],
        "embargo_length": 2,
        "embargo_unit": "Weeks",
        "access_status": status.pk,
    }

    client.post(f"/holdings/{nature.pk}/edit/", form | changes)

    assert effective_values(nature) == untouched | changes | {
        "custom_coverage": "2010/03 - Present | 2001 - 2005/12/31",
        "custom_embargo": "2 Weeks",
        "embargo": "2 Weeks",
        "access_status": "Trial",
    }
    [shown] = html.fromstring(client.get(f"/holdings/{nature.pk}/edit/").text).xpath("//main//form")
    saved = effective_values(nature)
    client.post(f"/holdings/{nature.pk}/edit/", urlencode(shown.form_values()), "application/x-www-form-urlencoded")
    assert effective_values(nature) == saved
    client.post(f"/holdings/{nature.pk}/edit/", {"proxy": ""})
    assert effective_values(nature) == untouched


@pytest.mark.parametrize(
    ("begins", "ends", "error"),
    [
        (["03/04/2001"], [""], "“03/04/2001” is not a date. Write the year first, as in 1997-03-15."),
        ([""], ["2001"], "Each range needs a start."),
        (["2005"], ["2001"], "The range from 2005 to 2001 ends before it starts."),
        (["2005", "2001"], ["", "2005-02"], "These ranges overlap. Join them into one."),
    ],
)
def test_bad_coverage_is_explained(client, package, begins, ends, error):
    form = {"custom_coverage_begin": begins, "custom_coverage_end": ends}
    assert errors(client.post(f"/holdings/{holding(package, 'Cell').pk}/edit/", form)) == [error]
    assert not LocalData.objects.exists()


def test_a_renamed_package_is_loaded_under_its_new_name(client, package):
    make_package("Taken", ["X"])
    form = {"provider_name": "Nature Group", "content_type": "E-Journal", "selected": "on"}
    refused = client.post(f"/packages/{package.pk}/edit/", form | {"name": "TAKEN"})
    assert errors(refused) == ["This provider already has a package of that name."]

    client.post(f"/packages/{package.pk}/edit/", form | {"name": "Small Deal"})

    assert make_package("Small Deal", ["Cell"], provider="Nature Group") == package
    assert names(client.get("/packages/?q=group+small")) == ["Small Deal"]


def test_withdrawing_a_package_keeps_its_history(client_for, admin, package, work):
    client = client_for(admin)
    client.post(f"/packages/{package.pk}/withdraw/")
    work()

    assert names(client.get("/packages/")) == names(client.get("/titles/")) == []
    load = package.loads.latest("pk")
    assert texts(client.get(f"/package-loads/{load.pk}/"), "//tbody/tr") == [
        f"{title} Withdrawn" for title in ("Botany", "Cell", "Nature")
    ]
    assert not make_package("Big Deal", ["Cell"]).withdrawn


def test_settings(client_for, admin, package):
    client, base = client_for(admin), "/settings/holdings"
    client.post(f"{base}/access-status-types/new/", {"name": "Trial"})
    client.post(f"{base}/custom-labels/", {"label_2": "Fund"})
    annotating.tag(package, add=["Old", "Taken"])
    old = Tag.objects.get(name="Old").pk

    assert "already" in client.post(f"{base}/access-status-types/new/", {"name": "TRIAL"}).text
    assert "already" in client.post(f"{base}/tags/{old}/", {"name": "taken"}).text
    client.post(f"{base}/tags/{old}/", {"name": "New"})
    assert Package.objects.get().tags == ["New", "Taken"]
    client.post(f"{base}/tags/{old}/delete/")
    assert Package.objects.get().tags == ["Taken"]
    assert list(CustomLabel.names().values())[:2] == ["Custom value 1", "Fund"]


def test_users_text_stays_text(client, db):
    package = make_package(
        MARKUP, [row(MARKUP, title_url="javascript:alert(1)", extra={MARKUP: MARKUP})], provider=MARKUP
    )
    title = package.holdings.get()
    for owner in (package, title):
        annotating.tag(owner, add=[MARKUP])
        annotating.save_note(Note(**annotating.owned_by(owner), title=MARKUP, type=MARKUP, content=MARKUP))
    urls = ["/packages/", "/titles/", f"/titles/{title.pk}/", package.get_absolute_url(), title.get_absolute_url()]
    for url in [*urls, f"/overlap/?package={package.pk}", "/settings/holdings/"]:
        page = client.get(url)
        assert "&lt;script&gt;" in page.text
        assert MARKUP not in page.text
        assert 'href="javascript' not in page.text


def test_queries_do_not_grow_with_the_rows_shown(client, package):
    def query_counts():
        nature = holding(package, "Nature")
        urls = [
            "/packages/",
            "/titles/",
            f"/titles/{nature.pk}/",
            package.get_absolute_url(),
            nature.get_absolute_url(),
        ]
        counts = []
        for url in [*urls, f"/overlap/?package={package.pk}"]:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            counts.append(len(queries))
        return counts

    def grow(n):
        make_package(f"Other {n}", [journal("Nature", "0028-0836", "1990")], provider=f"Provider {n}")
        agreement = Agreement.objects.create(name=f"Deal {n}", start_date=date(2024, 1, 1))
        for owner in (package, holding(package, "Nature")):
            annotating.link_agreement(owner, agreement)
            annotating.tag(owner, add=[f"Tag {n}"])

    grow(0)
    before = query_counts()
    make_package("Big Deal", [journal("Nature", "0028-0836", "1997"), *"ABCDEFGH"])
    for n in (1, 2, 3):
        grow(n)
    assert query_counts() == before


def test_a_title_named_exactly_is_offered_above_the_many_with_its_words(client_for, staff):
    package = make_package(rows=[*(f"Applied science {n}" for n in range(101)), "The Science"])
    page = html.fromstring(client_for(staff).get("/titles/?q=Science").text)
    assert page.xpath("//main//section//a/@href") == [f"/titles/{holding(package, 'The Science').pk}/"]
