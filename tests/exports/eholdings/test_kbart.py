import csv

import pytest

from holdings.columns import KBART_COLUMNS
from tests.exports.eholdings.support import export, load, wiley
from tests.holdings.factories import make_package, row

pytestmark = pytest.mark.usefixtures("db")


def rows_of(data):
    headings, *rows = (line.split("\t") for line in data.decode().removesuffix("\n").split("\n"))
    return headings, [{name: cell for name, cell in zip(headings, cells, strict=True) if cell} for cells in rows]


def test_every_loaded_row_comes_back():
    job, files = export(wiley(), format="kbart", options=["as_supplied"])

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

    _, files = export(package, format="kbart", options=["as_supplied"])

    assert rows_of(*files.values())[1] == [
        {"publication_title": "A"},
        {"publication_title": "A", "date_first_issue_online": "2000", "fund": "7"},
    ]


def test_packages_with_like_names_get_a_file_each():
    first, second = make_package("All Titles", ["A"]), make_package("all titles!", ["B"], provider="Other")

    _, files = export(first, second, format="kbart", options=["as_supplied"])

    assert {name: rows_of(data)[1] for name, data in files.items()} == {
        f"AllTitles_{first.pk}_kbart.txt": [{"publication_title": "A"}],
        f"alltitles_{second.pk}_kbart.txt": [{"publication_title": "B"}],
    }


def check_round_trip(path, folder):
    first, package = load(path, path.name)
    _, files = export(package, format="kbart", options=["as_supplied"])
    (folder / "exported.txt").write_bytes(*files.values())

    second, copy = load(folder / "exported.txt", f"Copy of {path.name}")

    assert second.outcomes == {"loaded": first.outcomes["loaded"], "duplicate": 0, "failed": 0}
    assert {each.key: each.source_rows() for each in copy.holdings.all()} == {
        each.key: each.source_rows() for each in package.holdings.all()
    }
    return package


def test_awkward_cells_load_again_to_the_same_data(tmp_path):
    titles = ['"Quoted" start', '"Wholly quoted"', 'An open " quote', "=1+1", "'Tis", "-", "@home", "a,b;c", "Ünï \\N"]
    with (tmp_path / "list.csv").open("w", newline="") as out:
        csv.writer(out).writerows(
            [["publication_title", "title_id", "notes", "print_identifier", "=Fund"]]
            + [[title, number, title, "0028-0836", title] for number, title in enumerate(titles)]
        )

    package = check_round_trip(tmp_path / "list.csv", tmp_path)

    assert sorted(package.holdings.values_list("publication_title", flat=True)) == sorted(titles)


def test_vendors_lists_load_again_to_the_same_data(shared_data, tmp_path):
    lists = [path for path in (shared_data / "kbart").iterdir() if path.suffix in (".tsv", ".csv", ".txt")]
    assert lists
    for path in lists:
        check_round_trip(path, tmp_path)
