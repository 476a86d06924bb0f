"""What a heading change does to the rest of a bib: names before titles, 880s and protected fields."""

import pytest

from catalog.linking import review
from jobs.submit import submit
from tests.catalog.linking.support import authority, bib, bibs, headings_in_bibs, report_rows, to_review
from tests.imports.support import log_of, profile, run_import, run_undo, stored_bytes

pytestmark = pytest.mark.usefixtures("db")

LIVING, DEAD = "$aLee, Stan,$d1922-", "$aLee, Stan,$d1922-2018"
LEE, LATE_LEE = (authority("n1", f"100 1 {name}") for name in (LIVING, DEAD))
KINGS, RULERS = (authority("sh1", f"150   $a{term}") for term in ("Kings", "Rulers"))


def test_a_name_is_corrected_before_a_title_that_has_no_authority():
    untouched = ["600 17$aLee, Stan,$d1922-$tOrigins.$2fast", "700 12$aLee, Stan.$tOrigins."]
    old = [f"600 10{LIVING}$tOrigins$xCriticism.", f"700 12$iContains:{LIVING}$eauthor.$tOrigins.$lFrench."]
    new = [f"600 10{DEAD}.$tOrigins$xCriticism.", f"700 12$iContains:{DEAD},$eauthor.$tOrigins.$lFrench."]
    run_import([LEE, bib(1, *old, *untouched)])
    before = stored_bytes()
    job = run_import([LATE_LEE])
    assert (headings_in_bibs(), to_review()) == ([new + untouched], [])
    assert run_import([bib(1, *old, *untouched)]).counts == {"unchanged": 1}
    run_undo(job)
    assert stored_bytes() == before


def test_a_name_and_title_with_its_own_authority_waits_for_that_one():
    run_import([LEE, authority("n2", f"100 1 {LIVING}$tOrigins"), bib(1, f"700 12{LIVING}$tOrigins.")])
    run_import([LATE_LEE])
    assert headings_in_bibs() == [[f"700 12{LIVING}$tOrigins."]]
    assert [row[-1] for row in report_rows("bibs_not_updated")] == [
        "The name and title have an authority of their own, which still has the old name."
    ]
    run_import([authority("n2", f"100 1 {DEAD}.$tSources")])
    assert (headings_in_bibs(), to_review()) == ([[f"700 12{DEAD}.$tSources."]], [])


def test_a_reload_does_not_bring_back_a_name_that_another_field_has_had_to_keep():
    vendors = bib(1, f"100 1 {LIVING}", f"700 12{LIVING}$tOrigins.")
    run_import([LEE, authority("n2", f"100 1 {LIVING}$tOrigins"), vendors])
    run_import([LATE_LEE])
    assert run_import([vendors]).counts == {"unchanged": 1}
    assert headings_in_bibs() == [[f"100 1 {DEAD}.", f"700 12{LIVING}$tOrigins."]]


def test_a_bibs_page_shows_the_link_of_a_name_before_a_title(client_for, staff):
    run_import([LEE, bib(1, f"700 12{LIVING}$tOrigins.")])
    [(tag, whole, [name])] = review.rows_of_bib(bibs()[0])
    assert (tag, whole.status, name.status) == ("700", "Not linked", "Linked")
    assert f"/authority-control/headings/{name.heading.id}/" in client_for(staff).get(bibs()[0].get_absolute_url()).text


def test_a_bibs_page_shows_the_parts_that_have_an_authority():
    run_import([authority("n1", "151   $aOhio"), bib(1, "650  0$aCats$zOhio$vMaps.", "710 1 $aOhio.")])
    assert [
        (tag, row.status, [str(each.heading) for each in parts]) for tag, row, parts in review.rows_of_bib(bibs()[0])
    ] == [
        ("650", "Not linked", ["Ohio"]),
        ("710", "Linked", []),
    ]


def test_a_work_that_is_given_to_another_author_does_not_link_that_author_to_the_first():
    run_import([LEE, authority("n2", f"100 1 {LIVING}$tOrigins"), bib(1, f"700 12{LIVING}$tOrigins.")])
    run_import([authority("n2", "100 1 $aKirby, Jack,$d1917-$tOrigins")])
    run_import([LATE_LEE])
    assert (headings_in_bibs(), to_review()) == ([["700 12$aKirby, Jack,$d1917-$tOrigins."]], [])


def test_an_880_follows_a_change_of_dates_and_is_listed_after_any_other():
    def paired(name, other="$a李,$d1922-"):
        return [f"700 1 $6880-01{name}", f"880 1 $6700-01{other}"]

    run_import([LEE, bib(1, *paired(LIVING))])
    run_import([LATE_LEE])
    assert (headings_in_bibs(), report_rows("bibs_not_updated")) == ([paired(f"{DEAD}.", "$a李,$d1922-2018.")], [])
    job = run_import([authority("n1", "100 1 $aLieber, Stanley")])
    assert headings_in_bibs() == [paired("$aLieber, Stanley.", "$a李,$d1922-2018.")]
    reason = "The field was corrected, but its 880 still reads “李, 1922-2018.”"
    assert log_of(job)[-1].reason == f"Only in part. Lieber, Stanley: {reason}"
    assert [row[2:] for row in report_rows("bibs_not_updated")] == [["Lieber, Stanley", "Lieber, Stanley", reason]]
    run_import([bib(1, *paired("$aLieber, Stanley.", "$a利伯."))])
    assert report_rows("bibs_not_updated") == []


def test_an_880_stays_paired_when_its_field_changes_tag(work):
    run_import([KINGS, bib(1, "650  0$6880-01$aKings.", "880  4$6650-01/(N$aКороли.")])
    run_import([authority("sh1", "110 2 $aKings (Band)")])
    submit("review_headings", {"decision": "accept", "show": "", "q": "", "correct": True}, None)
    work()
    assert headings_in_bibs() == [["610 20$6880-01$aKings (Band)", "880 24$6610-01/(N$aКороли."]]


def test_what_a_bibs_own_import_protected_stays_until_another_import_writes_the_bib():
    lines = ["650  0$aKings.$5XYZ", "650  0$aKings$vDrama."]
    run_import([KINGS, bib(1, *lines), bib(2, *lines)], profile(protections=[{"tag": "XXX", "code": "5"}]))
    run_import([bib(2, "500   $aRevised.", *lines)])
    run_import([authority("sh1", "150   $aKings and queens")])
    run_import([RULERS])
    assert headings_in_bibs() == [
        [lines[0], "650  0$aRulers$vDrama."],
        ["500   $aRevised.", "650  0$aRulers.$5XYZ", "650  0$aRulers$vDrama."],
    ]
    assert [row[-1] for row in report_rows("bibs_not_updated")] == ["The field is protected."]


def test_writing_identifiers_neither_alters_nor_repeats_a_protected_field():
    books = [bib(number, "650  0$aKings.") for number in range(2)]
    spec = profile(write_identifiers=True, protections=[{"tag": "650"}])
    run_import([KINGS, books[0]])
    run_import(books, spec)
    assert run_import(books, spec).counts == {"unchanged": 2}
    assert headings_in_bibs() == [["650  0$aKings."], ["650  0$aKings.$0http://id.loc.gov/authorities/subjects/sh1"]]
