import pytest

from holdings.columns import KBART_COLUMNS
from tests.exports.eholdings.support import export, wiley
from tests.holdings.factories import make_package, row

pytestmark = pytest.mark.usefixtures("db")


def rows_of(data):
    headings, *rows = (line.split("\t") for line in data.decode().removesuffix("\n").split("\n"))
    return headings, [{name: cell for name, cell in zip(headings, cells, strict=True) if cell} for cells in rows]


def test_every_loaded_row_comes_back():
    job, files = export(wiley(), format="kbart")

    zoo = {
        "publication_title": "Zoo Biology",
        "print_identifier": "0733-3188",
        "title_url": "https://example.org/zoo",
        "title_id": "zoo",
        "embargo_info": "P6M",
        "publication_type": "serial",
    }
    assert job.counts == {"exported": 3}
    assert rows_of(files["WileyOnlineLibrary_kbart.txt"]) == (
        [*KBART_COLUMNS, "oclc"],
        [
            {"publication_title": "'=1+1", "title_id": "f1"},
            {
                "publication_title": 'Ångström, "the" book',
                "online_identifier": "9781444316971;9781282461215",
                "first_author": "Holt",
                "title_id": "b1",
                "publisher_name": "Wiley",
                "publication_type": "monograph",
                "date_monograph_published_online": "2010-05",
                "monograph_edition": "2",
                "oclc": "77",
            },
            zoo
            | {"date_first_issue_online": "1982-01-01", "num_first_vol_online": "1", "date_last_issue_online": "1990"},
            zoo | {"date_first_issue_online": "1997-03", "num_first_vol_online": "16"},
        ],
    )


def test_a_column_that_only_a_later_row_has_is_kept():
    package = make_package(rows=[row("A"), row("A", date_first_issue_online="2000", extra={"fund": "7"})])

    _, files = export(package, format="kbart")

    assert rows_of(*files.values())[1] == [
        {"publication_title": "A"},
        {"publication_title": "A", "date_first_issue_online": "2000", "fund": "7"},
    ]


def test_packages_with_like_names_get_a_file_each():
    first, second = make_package("All Titles", ["A"]), make_package("all titles!", ["B"], provider="Other")

    _, files = export(first, second, format="kbart")

    assert {name: rows_of(data)[1] for name, data in files.items()} == {
        f"AllTitles_{first.pk}_kbart.txt": [{"publication_title": "A"}],
        f"alltitles_{second.pk}_kbart.txt": [{"publication_title": "B"}],
    }
