from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from accounts.models import AuditEntry
from catalog.linking import review
from catalog.linking.models import Heading, HeadingChange, Usage
from catalog.models import Record
from jobs.models import Job, Schedule
from jobs.scheduler import fire_schedules
from tests.catalog.linking.support import authority, bib, bibs, headings_in_bibs, rows_in, standing, to_review
from tests.catalog.records import create
from tests.imports.support import profile, run_import, run_undo
from tests.support import eventually, files_of

API = "/api/authority-control"
KIRBY, CATS = "700 1 $aKirby, Jack,$eartist.", "650  0$aFelis catus$vDrama."


@pytest.fixture
def catalogue(db):
    create(
        authority("n1", "100 1 $aKirby, Jack"),
        authority("sh1", "150   $aCats", "450   $aFelis catus"),
        authority("n2", "111 2 $aTwins Day"),
        authority("n3", "111 2 $aTwins' Day"),
        bib(1, CATS, KIRBY, "711 2 $aTwins Day."),
    )


@pytest.fixture
def decide(api_for, librarian, work):
    def post(decision, *beginnings, **more):
        api = api_for(librarian)
        ids = [str(each.id) for each in Heading.objects.all() if str(each).startswith(beginnings)]
        body = {"decision": decision, "headings": ids, **more}
        answer = api.post(f"{API}/decisions", body, content_type="application/json")
        work()
        return answer

    return post


def test_a_librarian_works_through_the_list(catalogue, site, librarian):
    page = site.sign_in(librarian)
    page.get_by_role("link", name="Authority control").click()
    site.check_accessibility()
    page.get_by_label("Tick all on this page").check()
    page.get_by_role("button", name="Accept ticked").click()
    expect(page.locator("#toasts")).to_contain_text("Accepted 2 headings")
    expect(page.locator("#toasts")).to_contain_text("1 heading was left alone")
    page.get_by_role("link", name="Choose for Twins Day").click()
    site.check_accessibility()
    page.get_by_role("button", name="Accept Twins' Day").click()
    expect(page.get_by_role("button", name="Unlink")).to_be_visible()
    eventually(lambda: headings_in_bibs() == [["650  0$aCats$vDrama.", KIRBY, "711 2 $aTwins Day."]])
    page.get_by_role("link", name="Title 1").click()
    site.check_accessibility()
    page.get_by_role("link", name="Cats--Drama", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Cats")
    expect(page.get_by_role("link", name="Title 1")).to_be_visible()
    page.goto("/authority-control/")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    page.get_by_role("link", name="Reports").click()
    site.check_accessibility()
    page.get_by_role("button", name="Run report: Unused authorities").click()
    expect(page.get_by_role("link", name="unused-authorities.csv").first).to_be_visible()


def test_decisions_hold_for_later_bibs_and_through_a_relink(catalogue, decide, api_for, admin, work, monkeypatch):
    monkeypatch.setattr("catalog.store.lookups.BATCH_BYTES", 1)
    decide("accept", "Kirby")
    decide("reject", "Felis", "Twins")
    create(bib(2, "100 1 $aKirby, Jack.", CATS))
    expected = [("unlinked",), ("linked", "Kirby, Jack"), ("unlinked",), ("linked", "Kirby, Jack"), ("unlinked",)]
    Usage.objects.all().delete()
    job = work(Job.objects.get(pk=api_for(admin).post(f"{API}/relink").json()["id"]))
    assert (standing(), to_review(), job.counts) == (expected, [], {"linked": 1, "unlinked": 2})
    assert len(to_review("decided")) == 3
    assert AuditEntry.objects.filter(action="Accepted heading links", subject="Kirby, Jack").count() == 1
    decide("forget", "Felis")
    assert to_review() == [("Felis catus--Drama", "see_from")]


def test_an_accepted_name_follows_its_authority_and_a_suggested_one_does_not(catalogue, decide):
    run_import([authority("n1", "100 1 $aKirby, Jack,$d1917-")])
    assert (headings_in_bibs()[0][1], standing()[1]) == (KIRBY, ("former", "Kirby, Jack, 1917-"))
    decide("accept", "Kirby", correct=False)
    assert headings_in_bibs()[0][1] == KIRBY
    run_import([authority("n1", "100 1 $aKirby, Jack,$d1917-1994")])
    assert headings_in_bibs()[0][1] == "700 1 $aKirby, Jack,$d1917-1994,$eartist."


def test_accepting_a_change_of_type_changes_the_tag_and_a_reload_keeps_it(db, decide):
    vendors = bib(1, "650  0$aMidas (King)$vDrama.")
    run_import([authority("sh1", "150   $aMidas (King)"), vendors])
    run_import([authority("sh1", "100 0 $aMidas$c(King)")])
    decide("accept", "Midas")
    run_import([vendors])
    assert (headings_in_bibs(), to_review()) == ([["600 00$aMidas$c(King)$vDrama."]], [])


def test_a_deleted_heading_can_be_dismissed_or_given_another_authority(db, decide):
    run_import([authority(f"sh{n}", f"150   $a{term}") for n, term in enumerate("ABC")])
    run_import([bib(1, "650  0$aA.", "650  0$aB.")])
    run_import([authority(f"sh{n}", f"150   $a{term}", status="d") for n, term in enumerate("AB")])
    assert "No authority has the number" in decide("accept", "B", number="sh1").text
    decide("reject", "A")
    decide("accept", "B", number="sh 2")
    assert (headings_in_bibs(), standing()) == ([["650  0$aA.", "650  0$aC."]], [("unlinked",), ("linked", "C")])


def test_a_split_is_divided_bib_by_bib_and_a_reload_keeps_that(db, decide):
    vendors = [bib(number, "650  0$aKings$vDrama.") for number in range(2)]
    run_import(
        [authority(f"sh{n}", f"150   $a{term}") for n, term in enumerate(("Kings", "Queens", "Tsars"))] + vendors
    )
    run_import([authority("sh0", "150   $aKings", "682   $aQueens$aTsars", status="s")])
    assert decide("accept", "Kings", bibs=[bibs()[0].id]).status_code == 422
    decide("accept", "Kings", number="sh1", bibs=[bibs()[0].id])
    assert standing() == [("linked", "Queens"), ("split", "Queens", "Tsars")]
    decide("accept", "Kings", number="sh2", bibs=[bibs()[1].id])
    assert run_import(vendors).counts["unchanged"] == 2
    assert headings_in_bibs() == [
        [f"650  0$a{term}$vDrama.$0http://id.loc.gov/authorities/subjects/sh{n}"]
        for n, term in ((1, "Queens"), (2, "Tsars"))
    ]
    assert to_review() == []


def test_dividing_a_heading_alters_no_authority_that_is_named_among_its_bibs(db, decide):
    namesake, _, _ = create(
        authority("n1", "100 1 $aKirby, Jack"), authority("n2", "100 1 $aKirby, Jack,$d1917-1994"), bib(1, KIRBY)
    )
    decide("accept", "Kirby", number="n2", bibs=[namesake, bibs()[0].id])
    assert list(Record.objects.order_by("id").values_list("version", flat=True)) == [1, 1, 2]


@pytest.mark.parametrize("others", [[], ["650  0$aCats."]])
def test_a_heading_leaves_the_list_with_its_last_bib_and_comes_back(db, others):
    run_import([authority("n1", "100 1 $aKirby, Jack")])
    run_undo(run_import([bib(1, KIRBY)]))
    assert review.page_of("", "", {}).counter() == review.page_of("decided", "", {}).counter()
    run_import([bib(2, KIRBY, *others)])
    assert to_review() == [("Kirby, Jack", "bare_name")]


def test_a_report_can_be_scheduled(db, api_for, librarian, work):
    run_import([bib(1, "650  0$aDogs.")])
    api = api_for(librarian)
    job = work(Job.objects.get(pk=api.post(f"{API}/reports/unlinked_headings").json()["id"]))
    api.post(
        "/api/saved-exports", {"job": job.pk, "name": "Weekly", "cron": "0 6 * * 1"}, content_type="application/json"
    )
    run_import([bib(2, "650  0$aDogs.")])
    fire_schedules(Schedule.objects.get().next_run_at)
    [report] = files_of(work(Job.objects.get(by_scheduler=True))).values()
    assert report.splitlines()[1:] == [b"2,Dogs,Topical term,lcsh,Not linked"]


def test_a_whole_list_is_decided_by_a_job(catalogue, decide):
    job = Job.objects.get(pk=decide("accept", everything=True).json()["job"]["id"])
    assert (job.counts, job.result["corrected"]) == ({"decided": 2, "skipped": 1}, 1)
    assert to_review() == [("Twins Day", "several")]


def test_a_decisions_corrections_can_be_undone_with_it_even_in_bibs_changed_since(
    catalogue, decide, api_for, librarian, work
):
    run_import([bib(2, CATS)])
    job_id = decide("accept", "Felis").json()["job"]["id"]
    run_import([bib(2, "500   $aRevised.", CATS)])
    started = api_for(librarian).post(f"{API}/corrections/{job_id}/undo").json()
    undo = work(Job.objects.get(pk=started["id"]))
    assert undo.counts == {"restored": 2}
    assert headings_in_bibs() == [[CATS, KIRBY, "711 2 $aTwins Day."], ["500   $aRevised.", CATS]]
    assert to_review(q="Felis") == [("Felis catus--Drama", "see_from")]
    assert run_import([bib(1, CATS, KIRBY, "711 2 $aTwins Day.")]).counts == {"unchanged": 1}
    assert api_for(librarian).post(f"{API}/corrections/{undo.pk}/undo").status_code == 400


def test_the_pages_say_when_a_job_is_correcting_a_heading_and_why_a_bib_kept_it(db, client_for, librarian, work):
    run_import(
        [authority("sh1", "150   $aCats", "450   $aFelis catus"), bib(1, CATS)], profile(protections=[{"tag": "650"}])
    )
    client, heading_id = client_for(librarian), Heading.objects.get(text__contains="Felis").id
    client.post("/authority-control/decide/", {"do": f"accept {heading_id}", "correct": "on"})
    assert "Being corrected" in client.get("/authority-control/").text
    work()
    text = client.get(f"/authority-control/headings/{heading_id}/").text
    assert ("Being corrected" in text, "The field is protected." in text) == (False, True)


def test_staff_may_look_but_not_decide(catalogue, client_for, api_for, staff):
    client, api = client_for(staff), api_for(staff)
    assert "Accept" not in client.get("/authority-control/").text
    assert client.post("/authority-control/decide/", {"do": "reject all"}).status_code == 403
    [item] = api.get(f"{API}/review", {"q": "KIRBY, j"}).json()["items"]
    assert (item["heading"], item["state"], item["bibs"]) == ("Kirby, Jack", "bare_name", 1)
    assert [each["label"] for each in api.get(f"{API}/headings/{item['id']}/bibs").json()["items"]] == ["Title 1"]
    assert [each["tag"] for each in api.get(f"{API}/bibs/{bibs()[0].id}/headings").json()] == ["650", "700", "711"]


def test_an_authoritys_titles_page_through(db, client_for, api_for, staff):
    [cats, *_] = create(authority("sh1", "150   $aCats"), *(bib(n, f"650  0$aCats$z{n % 3}.") for n in range(60)))
    client = client_for(staff)
    assert "All linked titles" in client.get(f"/catalog/records/{cats}/").text
    first = client.get(f"/authority-control/authorities/{cats}/").context["page"]
    rest = api_for(staff).get(f"{API}/authorities/{cats}/bibs", {"after": first.after}).json()
    assert [each.label for each in first] + [each["label"] for each in rest["items"]] == [
        f"Title {n}" for n in range(60)
    ]


def test_the_reports(db, api_for, librarian, decide, work):
    terms = ("Kings", "Tsars", "Old", "=Unused")
    run_import([authority(f"sh{number}", f"150   $a{term}") for number, term in enumerate(terms)])
    run_import(
        [bib(1, "650  0$aKings.", "650  0$aDogs."), bib(2, "650  0$aKings.$5X", "650  0$aDOGS", "650  0$aTsars.")]
    )
    changes = [authority("sh0", "150   $aRulers"), authority("sh1", "151   $aTsardom"), authority("sh2", "150   $aNew")]
    job = run_import(changes, profile(protections=[{"tag": "650", "code": "5"}]))
    HeadingChange.objects.filter(new_content__contains="New").update(at=timezone.now() - timedelta(days=9))
    decide("accept", "Kings")
    uuids = {each.label: str(each.uuid) for each in Record.objects.all()}

    def report(name):
        started = api_for(librarian).post(f"{API}/reports/{name}").json()
        return rows_in(work(Job.objects.get(pk=started["id"])))

    assert [row[1:] for row in report("changed_headings?days=7")] == [
        ["Changed", "150", "Kings", "150", "Rulers", "1", "1", uuids["Rulers"], str(job.pk)],
        ["Changed type", "150", "Tsars", "151", "Tsardom", "0", "1", uuids["Tsardom"], str(job.pk)],
    ]
    assert [row[3] for row in report(f"changed_headings?until={timezone.localdate() - timedelta(days=2)}")] == ["Old"]
    assert report("bibs_not_updated") == [
        ["Title 2", uuids["Title 2"], "Kings", "Rulers", "The field is protected."],
        ["Title 2", uuids["Title 2"], "Tsars", "Tsardom", "Changed type: awaits review."],
    ]
    assert report("unlinked_headings") == [
        ["2", "Dogs", "Topical term", "lcsh", "Not linked"],
        ["1", "Tsars", "Topical term", "lcsh", "Changed type"],
    ]
    assert sorted(report("unused_authorities")) == [
        ["'=Unused", "Topical term", "lcsh", uuids["=Unused"], "No"],
        ["New", "Topical term", "lcsh", uuids["New"], "No"],
        ["Tsardom", "Geographic name", "lcsh", uuids["Tsardom"], "Yes"],
    ]
