import csv
import io
from datetime import date

import pytest
from lxml import html

from exports.overlap import report, views
from exports.overlap.analysis import Overlap
from holdings import annotating
from holdings.coverage import describe_spans
from holdings.models import Package
from holdings.versions import change_package
from jobs.models import Job
from tests.exports.eholdings.support import load, table
from tests.holdings.factories import holding, journal, make_package, row
from tests.support import files_of

TODAY = date(2026, 6, 15)
ISSN, ISBN = "0028-0836", "978-0-306-40615-7"


def nature(begin="1997", end="", **columns):
    return journal("Nature", ISSN, begin, end, **columns)


def issues(end, last_volume, last_issue, begin, volume, issue):
    """Two rows, which end and begin with these issues."""
    return [
        nature("1990", end, num_last_vol_online=str(last_volume), num_last_issue_online=str(last_issue)),
        nature(begin, num_first_vol_online=str(volume), num_first_issue_online=str(issue)),
    ]


def book(title, identifier):
    return row(title, print_identifier=identifier, publication_type="monograph")


def judge(package, kept=()):
    [[finding]] = Overlap(package, kept, TODAY).findings()
    return finding.verdict.value, describe_spans(finding.lost, TODAY)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (nature(), [nature("1990")], ("kept", "")),
        (nature(), [journal("Nature", "9999-9994", "1990")], ("lost", "1997 - Present")),
        (nature(), [nature("1990", "2000"), nature("2005-07")], ("partly_lost", "2001 - 2005/06/30")),
        (nature(), [nature(embargo_info="P1Y")], ("partly_lost", "2026 - Present")),
        (nature(embargo_info="P2Y"), [nature(embargo_info="P1Y")], ("kept", "")),
        (nature(), [nature(embargo_info="R2Y")], ("partly_lost", "1997 - 2024")),
        (nature(), [nature("", embargo_info="R2Y")], ("partly_lost", "1997 - 2024")),
        (nature(), [nature("", embargo_info="P2Y")], ("uncertain", "1997 - Present")),
        (nature(), [nature("1997-03-01")], ("uncertain", "1997 - 1997/02/28")),
        (nature(end="2004"), [nature(end="2004-11-01")], ("uncertain", "2004/11/02 - 2004")),
        (nature("1997-01-01"), [nature("1997-03-01")], ("partly_lost", "1997 - 1997/02/28")),
        (nature(), [nature("1998")], ("partly_lost", "1997 - 1997")),
        (nature(), [nature("1900", "1950")], ("partly_lost", "1997 - Present")),
        (nature(), [nature(coverage_depth="abstracts")], ("lost", "1997 - Present")),
        (nature(), [nature(coverage_depth="abstracts"), nature("2000")], ("partly_lost", "1997 - 1999")),
        (nature(), [nature("03/04/1990")], ("uncertain", "1997 - Present")),
        (nature(""), [nature()], ("uncertain", "")),
        (nature(), [journal("NATURE", "", "1990")], ("uncertain", "1997 - Present")),
        # Issues that follow each other.
        (nature("1990"), [nature("1990", "1996-12-01"), nature("1997-01-01")], ("kept", "")),
        (nature("1990"), [nature("1990", "1996-12-03"), nature("1997-01-01")], ("partly_lost", "1996/12/04 - 1996")),
        (nature("1990"), [nature("1990", "1996-11-01"), nature("1997-01-01")], ("partly_lost", "1996/11/02 - 1996")),
        (nature(), issues("2017-12-01", 95, 6, "2018-02-01", 96, 1), ("kept", "")),
        (nature(), issues("2018-02-01", 96, "1-2", "2018-08-01", 96, 3), ("kept", "")),
        (nature(), issues("2018-02-01", 96, 1, "2018-03-01", 96, 3), ("partly_lost", "2018/02/02 - 2018/02/28")),
        (nature(), issues("2017-03-01", 95, 3, "2018-01-01", 96, 1), ("partly_lost", "2017/03/02 - 2017")),
        (
            nature(),
            [nature("1990", "2025-12-01"), nature("2026", "2026", embargo_info="R165D")],
            ("partly_lost", "2025/12/02 - 2026/01/01"),
        ),
        # Less than the full text.
        (nature(), [nature(coverage_depth="selected articles")], ("uncertain", "1997 - Present")),
        (nature(), [nature("2000", coverage_depth="Selected Articles")], ("partly_lost", "1997 - Present")),
        (nature(), [nature(coverage_depth="selected articles"), nature("1990")], ("kept", "")),
        (nature(), [nature(coverage_depth="abstracts; fulltext")], ("kept", "")),
        (
            book("Optics", ISBN),
            [row("Optics", print_identifier=ISBN, coverage_depth="selected articles")],
            ("uncertain", ""),
        ),
        # Dates that are yet to come.
        (nature(), [nature(end="2027")], ("uncertain", "")),
        (nature("2030"), [nature("1900", "1950")], ("uncertain", "")),
        (nature(), [nature("2030")], ("partly_lost", "1997 - Present")),
        (nature(end="2027"), [nature(end="2028")], ("kept", "")),
        (book("Optics", ISBN), [book("Optics, 1st ed.", "0306406152")], ("kept", "")),
        (book("Volume 1", f"{ISBN};{ISSN}"), [book("Volume 2", ISSN), nature()], ("lost", "")),
    ],
)
def test_verdicts(db, ours, theirs, expected):
    make_package("Kept", theirs)
    assert judge(make_package("Cancelled", [ours])) == expected


def test_only_what_the_library_has_in_the_chosen_packages_counts(db):
    ours, full = make_package("Cancelled", [nature()]), make_package("Full", [nature()])
    assert judge(ours, [make_package("Unrelated", ["Cell"])])[0] == "lost"

    change_package(full, custom_coverage="2000 - Present")
    assert judge(ours) == ("partly_lost", "1997 - 1999")
    annotating.customise(holding(full, "Nature"), custom_coverage="1990 - Present", custom_embargo="2 Weeks")
    assert judge(ours) == ("partly_lost", "2026/06/03 - Present")
    annotating.customise(holding(full, "Nature"), selected=False)
    assert judge(ours)[0] == "lost"


def test_one_vendor_s_title_id_joins_titles_without_identifiers(db):
    rows = [journal("Bulletin", "", "1990", title_id="7")]
    make_package("Kept", rows, folio_id="1-1")
    assert judge(make_package("Cancelled", rows, folio_id="1-2")) == ("kept", "")


@pytest.fixture
def cancelled(db):
    make_package("Archive", [nature("1869", "2000"), book("Optics", ISBN)], provider="Stacks")
    return make_package(
        "Big/Deal", [nature("1997", "2020"), book("Optics", ISBN), journal("=Cell", "", "1974", "1999")]
    )


def test_the_export(cancelled, api_for, librarian, work):
    api_for(librarian).post("/api/overlap/exports", {"package": cancelled.pk}, "application/json")
    job = work(Job.objects.get())

    [(name, content)] = files_of(job).items()
    assert name.endswith("_Big-Deal_overlap.csv")
    assert job.outcomes == {"lost": 1, "partly_lost": 1, "uncertain": 0, "kept": 1}
    assert [",".join(cells) for cells in csv.reader(io.StringIO(content.decode("utf-8-sig")))] == [
        "Title,ISSN/ISBN,Publication Type,If Cancelled,Coverage,Embargo,Coverage Lost,Coverage Kept,"
        "Also In,Remark,Title Tags",
        "'=Cell,,Journal,Lost entirely,1974 - 1999,,1974 - 1999,,,,",
        "Nature,0028-0836,Journal,Some years lost,1997 - 2020,,2001 - 2020,1997 - 2000,Archive;Stacks;1869 - 2000,,",
        f"Optics,{ISBN},Book,Kept in full,,,,,Archive;Stacks,,",
    ]


def test_a_large_package_s_report_comes_from_a_job_and_reads_the_same(
    cancelled, client_for, api_for, librarian, work, monkeypatch
):
    client, query = client_for(librarian), f"?package={cancelled.pk}&verdict=partly_lost"
    on_the_spot = api_for(librarian).get(f"/api/overlap{query}").json()
    assert [(each["holding"]["title"], each["coverage_lost"]) for each in on_the_spot["findings"]] == [
        ("Nature", "2001 - 2020")
    ]

    monkeypatch.setattr(report, "SMALL_PACKAGE", 2)
    assert "Work out the overlap" in client.get(f"/overlap/{query}").text
    assert "Working out the overlap" in client.post(f"/overlap/export/{query}", follow=True).text
    job = work(Job.objects.get())

    assert api_for(librarian).get(f"/api/overlap{query}").json() == on_the_spot
    assert "2001 - 2020" in client.get(f"/overlap/{query}").text
    assert f"/overlap/?package={cancelled.pk}" in client.get(job.get_absolute_url()).text


def test_many_packages_are_chosen_from_by_searching(client_for, staff, monkeypatch):
    monkeypatch.setattr(views, "MOST_CHOICES", 2)
    art, biology, chemistry, drama = (make_package(name, ["A"]).pk for name in ("Art", "Biology", "Chemistry", "Drama"))

    def offered(query):
        page = html.fromstring(client_for(staff).get(f"/overlap/?{query}").text)
        assert page.xpath("//input[@name='q']")
        return [(int(box.get("value")), box.checked) for box in page.xpath("//input[@name='kept']")]

    assert offered("") == [(art, False), (biology, False)]
    assert offered(f"choose=1&package=&kept={drama}&q=chem") == [(drama, True), (chemistry, False)]


def test_one_package_can_continue_another(db):
    make_package("Archive", [nature("1869", "1996-12-01")])
    make_package("Current", [nature("1997-01-01")])
    assert judge(make_package("Cancelled", [nature("1990")])) == ("kept", "")


def test_a_real_list_s_rows_that_continue_issue_by_issue_are_no_loss(db, shared_data):
    load(next((shared_data / "kbart").glob("CanadianScience*")), "Kept")
    starts = {"1715-5312": "2007", "1916-2790": "2009", "0829-8211": "1990"}
    cancelled = make_package("Cancelled", [journal(issn, issn, begin) for issn, begin in starts.items()])

    [findings] = Overlap(cancelled, (), TODAY).findings()

    # The list does lack volume 96, issue 2 of Biochemistry and Cell Biology.
    assert {each.title.title: describe_spans(each.lost, TODAY) for each in findings} == {
        "1715-5312": "",
        "1916-2790": "",
        "0829-8211": "2018/02/02 - 2018/05/31",
    }


def test_the_coverage_that_was_compared_is_shown(db, client_for, api_for, librarian, work):
    kept = make_package("Kept", [nature("1869", "1996"), nature("1997", embargo_info="P1Y")])
    change_package(kept, custom_coverage="1990 - 2005")
    cancelled = make_package("Cancelled", [nature("1950")])
    annotating.customise(holding(cancelled, "Nature"), custom_coverage="2000 - 2010")

    page = client_for(librarian).get(f"/overlap/?package={cancelled.pk}").text
    api_for(librarian).post("/api/overlap/exports", {"package": cancelled.pk}, "application/json")

    assert "2000 - 2010 (custom)" in page
    assert "1990 - 1996; 1997 - 2005 · embargo 1 Year (package’s custom coverage)" in page
    also_in = "Kept;Provider;1990 - 1996, 1997 - 2005 (package’s custom coverage);None, 1 Years"
    assert table(*files_of(work(Job.objects.get())).values())[1:] == [
        [
            "Nature",
            ISSN,
            "Journal",
            "Some years lost",
            "2000 - 2010 (custom)",
            "",
            "2006 - 2010",
            "2000 - 2005",
            also_in,
            "",
            "",
        ]
    ]


def test_a_stored_report_says_when_its_data_has_changed(cancelled, client_for, api_for, librarian, work, monkeypatch):
    monkeypatch.setattr(report, "SMALL_PACKAGE", 2)
    archive, client = Package.objects.get(name="Archive"), client_for(librarian)
    query = f"?package={cancelled.pk}&kept={archive.pk}"

    def outdates(change):
        client.post(f"/overlap/export/{query}")
        job = work(Job.objects.latest("pk"))
        change()
        said = {"is out of date" in client.get(url).text for url in (f"/overlap/{query}", job.get_absolute_url())}
        [answer] = said | {api_for(librarian).get(f"/api/overlap{query}").json()["outdated"]}
        return answer

    assert not outdates(lambda: make_package("Unrelated", [nature()]))
    assert not outdates(lambda: annotating.tag(holding(archive, "Nature"), add=["Core"]))
    assert outdates(lambda: annotating.customise(holding(archive, "Nature"), custom_coverage="1990 - Present"))
    assert outdates(lambda: change_package(archive, selected=False))
    assert outdates(lambda: make_package("Archive", [nature("1869")], provider="Stacks"))


def test_a_report_of_the_earlier_release_claims_no_change(cancelled, client_for, librarian, work, monkeypatch):
    monkeypatch.setattr(report, "SMALL_PACKAGE", 2)
    client, query = client_for(librarian), f"?package={cancelled.pk}"
    client.post(f"/overlap/export/{query}")
    job = work(Job.objects.latest("pk"))
    Job.objects.filter(pk=job.pk).update(result={})
    for url in (f"/overlap/{query}", job.get_absolute_url()):
        page = client.get(url).text
        assert ("An earlier release made it" in page, "have changed since" in page) == (True, False)
