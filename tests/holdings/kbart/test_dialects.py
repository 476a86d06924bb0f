"""Lists in a named encoding, and in OCLC's layout."""

import pytest

from holdings.kbart.forms import LoadOptionsForm
from holdings.models import Holding
from tests.holdings.kbart.lists import case, line, listed, report, title_list


def stored(*columns):
    return list(Holding.objects.order_by("sort_title").values_list("publication_title", *columns))


def test_dry_run_shows_how_names_were_read(load, client_for, staff):
    names = ["Přehled říční dopravy", "Przegląd Żeglugi Śródlądowej"]
    garbled = load(case("windows-1250"), dry_run=True)
    assert (garbled.result["encoding"], garbled.result["accented_names"][0]) == (
        "Windows-1252",
        "Pøehled øíèní dopravy",
    )
    job = load(case("windows-1250"), encoding="Windows-1250")
    assert (job.result["accented_names"], listed()) == (names, sorted(names))
    page = client_for(staff).get(job.get_absolute_url()).text
    assert all(text in page for text in ("Read as Windows-1250", *names))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("MacRoman", "Annales de géographie, français"), ("windows-1251", "Вопросы истории"), ("UTF-16LE", "Études")],
)
def test_named_encoding(load, encoding, name):
    load(title_list(line(name)).encode(encoding), encoding=encoding)
    assert listed() == [name]


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "UTF-8"), ("utf-16", "UTF-16")])
def test_wrong_encoding_is_named_in_the_refusal(load, encoding, name):
    job = load(case("windows-1250"), encoding=encoding)
    assert job.error == f"The file is not {name} text, or is cut short. Name another encoding."


@pytest.mark.parametrize("encoding", ["klingon", "base64", "a\0"])
def test_unknown_encoding_is_refused_with_the_choices(encoding):
    form = LoadOptionsForm({"provider": "Example", "package": "Journals", "encoding": encoding})
    assert form.errors["encoding"][0].startswith("Name one of: utf-8, ")


def test_oclc_depths_and_deleted_rows(load):
    job = load(case("oclc-depths"))
    assert (job.status, job.outcomes) == ("successful", {"loaded": 2, "duplicate": 0, "failed": 0, "deleted": 1})
    assert stored("coverage_depth", "resource_type") == [
        ("Anchor Atlas", "ebook", "Book"),
        ("Knot Film", "video", "Streaming Video"),
    ]
    assert report(job, "problems")[1:] == [
        '4,Marked as deleted,Gone Journal,ACTION,delete,"The list marks this row as deleted, so it is left out."'
    ]


def test_row_that_is_now_marked_as_deleted_withdraws_its_title(load):
    load(case("oclc-depths").replace(b"delete", b"raw"))
    assert (load(case("oclc-depths")).result["withdrawn"], listed()) == (1, ["Anchor Atlas", "Knot Film"])


def test_year_of_a_book_is_no_open_range(load):
    load(case("oclc-layout"))
    reissue = line(
        "Odes", publication_type="Book", date_first_issue_online="2015", date_monograph_published_print="1820"
    )
    journal = line(
        "Videos of Science", online_identifier="1940-087X", coverage_depth="video", date_first_issue_online="2006"
    )
    load(title_list(reissue, journal), "Others")
    assert stored("managed_coverage", "date_monograph_published_print", "date_monograph_published_online") == [
        ("Anchor Atlas", "", "2015", ""),
        ("Knot Film", "", "", ""),
        ("Odes", "2015 - 2015", "1820", ""),
        ("Old Charts", "", "1790", ""),
        ("Videos of Science", "2006 - Present", "", ""),
    ]
