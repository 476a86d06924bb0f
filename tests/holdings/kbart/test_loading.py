import gzip

import pytest
from django.utils import timezone

from holdings.kbart.reading import TitleList
from holdings.models import Holding, Note, Package
from jobs.submit import run_again
from tests.holdings.kbart.lists import changes, journal, line, listed, report, title_list
from tests.support import files_of

NATURE = journal("Nature", "0028-0836")
CELL = journal("Cell", "0092-8674")
BRAIN = journal("Brain", "0006-8950")
PLATFORM = "https://platform.example"


def test_every_row_is_accounted_for(load):
    earlier = journal("Nature", "0028-0836", date_first_issue_online="1869", date_last_issue_online="1900-06")
    odd = journal("Cell", "0092-8674", embargo_info="=1+1")
    job = load(title_list(NATURE, odd, NATURE, line("", title_id="x"), earlier))
    assert (job.status, job.outcomes) == ("completed_with_errors", {"loaded": 3, "duplicate": 1, "failed": 1})
    assert report(job, "problems") == [
        "Line,Outcome,Title,Column,Value,Reason",
        '3,Kept as typed,Cell,embargo_info,\'=1+1,"This is not a KBART embargo, such as P1Y, R180D or R10Y;P30D."',
        "4,Duplicate row,,,,The same as line 2.",
        f"5,Row not loaded,,,{' | ' * 11}x,The row has no publication_title.",
    ]
    nature = Holding.objects.get(publication_title="Nature")
    assert [row["date_first_issue_online"] for row in nature.source_rows()] == ["1869", "1990"]


def test_newer_list_updates_the_package(load):
    load(title_list(NATURE, CELL))
    job = load(title_list(BRAIN, journal("Nature", "0028-0836", embargo_info="P1Y")), package=" JOURNALS ")
    assert (job.status, changes(job), listed()) == ("successful", [1, 1, 1, 0], ["Brain", "Nature"])
    start = f"{job.pk},{timezone.localtime(Package.objects.get().loaded_at):%Y-%m-%d %H:%M}"
    assert report(job, "changes") == [
        "Job,Date,Change,Provider,Package,Title,Title Id,Print identifier,Online identifier,Column,Was,Now",
        f"{start},Added,Example,Journals,Brain,j0006-8950,0006-8950,,,,",
        f"{start},Changed,Example,Journals,Nature,j0028-0836,0028-0836,,embargo_info,,P1Y",
        f"{start},Withdrawn,Example,Journals,Cell,j0092-8674,0092-8674,,,,",
    ]
    assert load(*files_of(job).values()).error.startswith("The file holds only changes")


def test_same_list_again_changes_nothing(load, work):
    job = work(run_again(load(title_list(NATURE, CELL)), None))
    assert (changes(job), files_of(job)) == ([0, 0, 0, 2], {})


@pytest.mark.parametrize(
    ("before", "after", "is_same_title"),
    [
        (NATURE, journal("Nature (London)", "0028-0836"), True),
        (NATURE, journal("Nature", "0028-0836", title_id="new", title_url="https://moved.example"), True),
        (line("Nature"), line("Nature", online_identifier="1476-4687"), True),
        (line("Natur", title_id="n"), line("Nature", title_id="n"), True),
        (journal("Nature", "0028-0836", title_id="1"), journal("Cell", "0092-8674", title_id="1"), False),
        (journal("Report", "0028-0836"), journal("Report", "0092-8674"), False),
        (line("Études", title_id="1"), line("Études", title_id="et"), True),
        (line("Poems", title_id="1", first_author="Keats"), line("Poems", title_id="2", first_author="Byron"), False),
        (NATURE, journal("Cell", "0092-8674", title_id="j0028-0836", title_url=NATURE.split("\t")[9]), False),
        (line("Odes", print_identifier="9780748633807"), line("Odes", print_identifier="9.78075E+12"), True),
        (line("Odes", print_identifier="9.78075E+12"), line("Lamia", print_identifier="9.78075E+12"), False),
        (line("Tides", title_url=PLATFORM), line("Mosses", title_url=PLATFORM), False),
        (line("Tides", title_id="7"), line("Mosses", title_id="7"), False),
        (line("Tides", title_id="R07", title_url=PLATFORM), line("Mosses", title_id="R07", title_url=PLATFORM), False),
        (
            line("Tides", title_id="t", print_identifier="0028-0836"),
            line("Mosses", title_id="t", online_identifier="1476-4687"),
            False,
        ),
        (journal("Bulletin", "0028-0836", title_id="b"), journal("Bulletin", "0092-8674", title_id="b"), False),
        (NATURE, journal("Nature", "0028-0836", print_identifier="0028-0837"), True),
        (NATURE, journal("Nature", "0028-0836", online_identifier="1476-4687"), True),
    ],
    ids=[
        *("renamed", "new platform", "gains ISSN", "corrected", "row numbers as ids", "namesake"),
        *("new id", "other author", "successor", "rounded ISBN", "same rounded ISBN"),
        *("one address", "same row number", "row number and address", "other kind of ISSN"),
        *("namesake with the same id", "corrected ISSN", "gains a second ISSN"),
    ],
)
def test_notes_follow_a_title_and_no_other(load, before, after, is_same_title):
    load(title_list(before, BRAIN))
    Note.objects.create(holding=Holding.objects.exclude(publication_title="Brain").get(), title="Core")
    job = load(title_list(after, BRAIN))
    assert changes(job) == ([0, 1, 0, 1] if is_same_title else [1, 0, 1, 1])
    assert Note.objects.get().holding.withdrawn != is_same_title


def test_notes_stay_when_numbered_rows_move_down(load):
    def numbered(*names):
        return title_list(*(line(name, title_id=str(number)) for number, name in enumerate(names, 1)))

    load(numbered("Brain", "Cell"))
    Note.objects.create(holding=Holding.objects.get(publication_title="Brain"), title="Core")
    job = load(numbered("Acta", "Brain", "Cell"))
    assert (changes(job), Note.objects.get().holding.publication_title) == ([1, 2, 0, 0], "Brain")


def test_withdrawn_title_returns_under_a_new_id(load):
    load(title_list(NATURE, CELL))
    nature = Holding.objects.get(publication_title="Nature")
    load(title_list(CELL))
    job = load(title_list(journal("Nature", "0028-0836", title_id="new"), CELL))
    assert (changes(job), Holding.objects.get(title_id="new")) == ([1, 0, 0, 1], nature)


def test_misspelt_heading_is_pointed_out(load):
    job = load(title_list(NATURE).replace("embargo_info", "embargo_inof"))
    assert job.result["remarks"] == [
        "The list has no column for embargo_info.",
        "These columns are not KBART's, and show only in a KBART export: embargo_inof.",
    ]


def test_broken_row_spares_no_title_that_only_shares_its_address(load):
    nature, cell, brain = (
        line(name, title_id=name, title_url="https://db.example") for name in ("Nature", "Cell", "Brain")
    )
    load(title_list(nature, cell, brain))
    load(title_list(nature, "\t" + cell))
    assert listed() == ["Cell", "Nature"]


def test_broken_row_does_not_withdraw_its_title(load):
    load(title_list(NATURE, CELL, BRAIN))
    job = load(title_list(NATURE, CELL.replace("Cell", "Ce\tll")))
    assert (job.outcomes, changes(job)) == ({"loaded": 1, "duplicate": 0, "failed": 1}, [0, 0, 1, 2])
    assert listed() == ["Cell", "Nature"]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (title_list(*[BRAIN] * 600)[:-30], "The file is cut short"),
        (gzip.compress(title_list(BRAIN).encode())[:-9], "The compressed file is cut short"),
        (title_list(line("", title_id="x")), "No row could be read, so nothing was changed. Line 2: The row has no"),
        ("<html><body>Not found</body></html>", "The file is not a KBART title list"),
    ],
    ids=["text", "gzip", "no usable row", "web page"],
)
def test_bad_file_changes_nothing(load, content, error):
    load(title_list(NATURE))
    for package in ("Journals", "Another"):
        job = load(content, package)
        assert (job.status, job.error[: len(error)]) == ("failed", error)
    assert (listed(), Package.objects.count()) == (["Nature"], 1)


@pytest.mark.parametrize(
    ("kept", "cut", "is_doubted"),
    [(11, 0, False), (11, 1, False), (10, 0, False), (10, 2, True), (9, 0, True)],
    ids=["whole", "no final line break", "one title fewer", "cut in the last cell", "cut at a row's end"],
)
def test_list_that_may_be_cut_short_says_where_it_ends(load, client_for, staff, kept, cut, is_doubted):
    lines = [line(f"Title {number}", access_type="P") for number in range(1, 12)]
    load(title_list(*lines))
    job = load(title_list(*lines[:kept])[: -cut or None])
    start = (
        f"This list withdrew {11 - kept} of the package's 11 titles. It ends at line {kept + 1}, with “Title {kept}”"
    )
    assert job.result["warning"].partition(". If")[0] == (start if is_doubted else "")
    assert ("the file was cut short" in client_for(staff).get(job.get_absolute_url()).text) == is_doubted


def test_command(kbapp, load, tmp_path):
    load(title_list(BRAIN))
    (tmp_path / "list.txt").write_text(title_list(NATURE, NATURE, CELL))
    result = kbapp("load_kbart", tmp_path / "list.txt", "--provider", "Example", "--package", "Journals", "--json")
    assert (result.returncode, result.json["total"]) == (0, 3)
    assert result.json["counts"] == {"loaded": 2, "duplicate": 1, "failed": 0}
    assert "This list withdrew 1 of the package's 1 titles. It ends at line 4" in result.stderr
    assert listed() == ["Cell", "Nature"]


def test_real_lists_give_the_rows_that_their_sources_state(shared_data, load):
    folder = shared_data / "kbart"
    table = [each.split("|") for each in (folder / "SOURCES.md").read_text().splitlines()]
    stated = {
        cells[1].strip(): int(cells[4].replace(",", ""))
        for cells in table
        if len(cells) == 8 and (folder / cells[1].strip()).is_file()
    }
    assert len(stated) == 13
    for name, rows in stated.items():
        if rows > 1000:  # the benchmark loads the one large list
            assert sum(len(batch.rows) for batch in TitleList(folder / name).batches()) == rows
        else:
            job = load((folder / name).read_bytes(), name)
            assert (name, job.outcomes) == (name, {"loaded": rows, "duplicate": 0, "failed": 0})
