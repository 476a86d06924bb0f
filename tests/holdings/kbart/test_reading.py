import openpyxl
import pytest

from common.errors import InputError
from holdings.columns import KBART_COLUMNS
from holdings.kbart.problems import Outcome
from holdings.kbart.reading import TitleList
from tests.holdings.kbart.lists import journal, line, title_list

NATURE = journal("Nature", "0028-0836")
CELL = journal("Cell", "0092-8674")


@pytest.fixture
def read(tmp_path):
    def read(text=None, order=None):
        if text is not None:
            (tmp_path / "list").write_text(text)
        batches = list(TitleList(tmp_path / "list", order).batches())
        return [row for each in batches for row in each.rows], [p for each in batches for p in each.problems]

    return read


def filled(row):
    return {name: cell for name, cell in zip(KBART_COLUMNS, row[2], strict=True) if cell}


def test_header_is_found_and_mapped_by_name(read):
    [row], problems = read(
        "Provider,Brill,,,,,,\n\n"
        "Title URL, Publication Title ,ID.issn,coverage_notes,platform,platform,,\n"
        'https://a.example,"Art, Old",0028-0836,OA,one,two,stray,\n'
    )
    assert filled(row) == {
        "publication_title": "Art, Old",
        "print_identifier": "0028-0836",
        "title_url": "https://a.example",
        "notes": "OA",
    }
    assert (row[0], row[3]) == (4, {"platform": "one", "platform_2": "two", "column_7": "stray"})
    assert [(each.outcome, each.column, each.value) for each in problems] == [(Outcome.KEPT, "column_7", "stray")]


def test_which_rows_are_one_title(read):
    rows, _ = read(
        title_list(
            line("Botany", title_id="bot", date_first_issue_online="1950"),
            line("Plant Physiology", title_id="bot"),
            line("BOTANY", title_id="bot", online_identifier="1545-2123", title_url="https://other.example"),
            line("Report", print_identifier="0028-0836", date_first_issue_online="1950"),
            line("Report", print_identifier="0028-0836", date_first_issue_online="1990"),
            line("Report", print_identifier="0092-8674"),
            line("Poems", title_id="9.78E+12", print_identifier="9.78E+12", first_author="Keats"),
            line("Poems", title_id="9.78E+12", print_identifier="9.78E+12", first_author="Byron"),
        )
    )
    keys = [row[1] for row in rows]
    assert [keys.index(key) for key in keys] == [0, 1, 0, 3, 3, 5, 6, 7]


@pytest.mark.parametrize(
    ("shared", "column", "first", "second"),
    [
        ({"title_id": "series"}, "online_identifier", "9780748633807", "9783476025906"),
        ({"print_identifier": "0302-9743"}, "online_identifier", "9780748633807", "9783476025906"),
        ({"title_id": "set"}, "monograph_volume", "1", "2"),
        ({"print_identifier": "0000-0000"}, "title_url", "https://a.example", "https://b.example"),
        ({"title_id": "9780750000000", "print_identifier": "9780750000000"}, "first_author", "Keats", "Byron"),
    ],
    ids=["series id", "series ISSN", "volumes", "filler ISSN", "rounded ISBN"],
)
def test_namesakes_stay_apart(read, shared, column, first, second):
    rows, _ = read(title_list(*(line("Works", **shared, **{column: cell}) for cell in (first, second))))
    assert len({row[1] for row in rows}) == 2


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        (CELL.replace("Cell", "Ce\tll"), "The cells are shifted 1 to the right: the access_type is under column_26."),
        (
            CELL.replace("\t\t", "\t", 1),
            "The cells are shifted 1 to the left: the access_type is under preceding_publication_title_id.",
        ),
        (
            CELL.replace("Example Press", "Example\tPress"),
            "The cells are shifted 1 to the right: the access_type is under column_26.",
        ),
        (CELL.replace("Cell", ""), "The row has no publication_title."),
        (line("Total", num_first_vol_online="9"), "The row is a spreadsheet's total, not a title."),
        ("Total: 2 titles", "The line has no columns. It may be a remark, or part of the line above."),
        (journal("Cell", "0092-8674", notes="x" * 100_001), "The row has more than 100,000 characters."),
    ],
    ids=["right", "left", "late", "no title", "total", "footer", "huge"],
)
def test_unusable_rows_are_reported_and_the_rest_read(read, broken, reason):
    rows, problems = read(title_list(broken, NATURE))
    assert [(each.line, each.outcome, each.reason) for each in problems] == [(2, Outcome.FAILED, reason)]
    assert [row[0] for row in rows] == [3]


def test_line_break_without_quotes_makes_no_title(read):
    rows, [problem] = read(title_list(journal("Cell", "0092-8674", notes="Moved\nin 2001"), NATURE))
    assert [row[2][0] for row in rows] == ["Cell", "Nature"]
    assert (problem.line, problem.outcome) == (3, Outcome.FAILED)


def test_sparse_rows_and_odd_values_are_not_taken_for_shifts(read):
    rows, problems = read(
        title_list(
            line("Online only", online_identifier="1476-4687", title_id="https://a.example"),
            line("Odd", print_identifier="pending", online_identifier="1476-4687", notes="Full text"),
            journal("Misplaced", "0028-0836", date_first_issue_online="soon", embargo_info="F"),
        )
    )
    assert len(rows) == 3
    assert [(each.line, each.column, each.value) for each in problems] == [
        (3, "print_identifier", "pending"),
        (4, "date_first_issue_online", "soon"),
        (4, "embargo_info", "F"),
    ]


@pytest.mark.parametrize(
    ("proof", "order", "meant", "outcome"),
    [
        ("2001", None, "03/04/2001", Outcome.KEPT),
        ("31/12/2001", None, "2001-04-03", Outcome.REPAIRED),
        ("2001", "month-first", "2001-03-04", Outcome.REPAIRED),
    ],
)
def test_day_and_month_are_never_guessed_silently(read, proof, order, meant, outcome):
    later = [NATURE] * 600
    text = title_list(line("A", date_first_issue_online="03/04/2001"), *later, line("B", date_last_issue_online=proof))
    rows, [problem] = read(text, order)
    assert (filled(rows[0])["date_first_issue_online"], problem.line, problem.outcome) == (meant, 2, outcome)


def test_lists_joined_end_to_end(read):
    rows, problems = read(title_list(NATURE) + "\ufeff" + title_list(CELL))
    assert ([row[0] for row in rows], problems) == ([2, 4], [])


def test_last_line_needs_no_line_end_and_rows_may_be_short(read):
    rows, _ = read(title_list("A\t0028-0836", "B\t0092-8674").rstrip())
    assert len(rows) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "The file is empty"),
        ("\n\t\t\n", "The file is empty"),
        ("title,url,notes\nHome,https://a.example,\n", "not a KBART title list"),
        (title_list(), "a header but no titles"),
        (title_list(NATURE, CELL)[:-30], "cut short: it stops in the middle of line 3"),
        (title_list(NATURE)[:-30], "cut short: it stops in the middle of line 2"),
        (title_list("A remark", "Short\t0028-0836", *[NATURE] * 20)[:-30], "cut short"),
    ],
    ids=["empty", "blank", "other table", "header only", "cut", "cut in first row", "cut after odd rows"],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_workbook_with_a_cover_sheet_and_then_with_two_lists(read, tmp_path):
    expected = read(title_list(NATURE))
    book = openpyxl.Workbook()
    book.active.append(["About this list"])
    journals = book.create_sheet("Journals")
    journals.append(KBART_COLUMNS)
    journals.append([int(cell) if cell.isdigit() else cell or None for cell in NATURE.split("\t")])
    book.save(tmp_path / "list")
    assert read() == expected
    whole = TitleList(tmp_path / "list")
    list(whole.batches())
    assert whole.remarks == ["Sheet was passed over, because it has no KBART header row."]

    book.copy_worksheet(journals).title = "Books"
    book.save(tmp_path / "list")
    with pytest.raises(InputError, match=r"more than one title list \(Journals and Books\)"):
        read()
