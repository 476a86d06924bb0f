import io

import openpyxl
import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from common.api import valid
from holdings import annotating
from holdings.details import save_details
from holdings.localdata import notes
from holdings.localdata.forms import LocalDataOptionsForm
from holdings.models import Holding, HoldingDetails, LocalData, Note, Package, Tag
from holdings.versions import change_package
from tests.exports.eholdings.support import NOTED, export, table, wiley
from tests.holdings.factories import holding, journal, make_package, row
from tests.support import files_of, work_off

pytestmark = pytest.mark.usefixtures("db")


def load(content, name="edited.csv", **options):
    file = ContentFile(content.encode() if isinstance(content, str) else content, name)
    return work_off(valid(LocalDataOptionsForm(options)).start(file, None))


def counts(job):
    return {outcome: count for outcome, count in job.outcomes.items() if count}


def report(job, name):
    return table(files_of(job)[f"job_{job.pk}_{name}.csv"])[1:]


def local(field):
    return dict(LocalData.objects.values_list("holding__publication_title", field))


def versions():
    return list(Holding.objects.with_version().order_by("pk").values_list("version", flat=True))


def cells(data):
    if data.startswith(b"PK"):
        return list(openpyxl.load_workbook(io.BytesIO(data)).active.values)
    return data


@pytest.mark.parametrize("format", ["csv", "xlsx", "folio"])
def test_an_export_restores_what_it_was_made_from(format):
    package = wiley()
    book, formula = holding(package, 'Ångström, "the" book'), holding(package, "=1+1")
    annotating.customise(book, selected=False, custom_coverage="1990 - 1995/03 | 2001 - Present", custom_embargo="")
    annotating.customise(formula, custom_value_1="=SUM(A1)", coverage_statement="Special issues; é")
    change_package(package, custom_coverage="1980 - Present")
    files = export(package, format=format)[1]
    before = versions()
    assert [set(counts(load(data))) for data in files.values()] == [{"unchanged"}] * len(files)
    assert versions() == before

    not_loaded = list(LocalData.objects.values("holding_id", "proxy", "access_status_id"))
    for model in (Note, LocalData, Tag):
        model.objects.all().delete()
    LocalData.objects.bulk_create(LocalData(**values) for values in not_loaded)
    Package.objects.update(tags=[], custom_coverage="")
    assert sum(counts(load(data))["updated"] for data in files.values()) == 4
    assert list(map(cells, export(package, format=format)[1].values())) == list(map(cells, files.values()))
    assert all(now > then for now, then in zip(versions(), before, strict=True))


def test_bulk_edit_accounts_for_every_row_and_a_dry_run_foresees_it():
    package = make_package(rows=[journal("Nature", "0028-0836"), "Cell", "Brain", "Mind", "Acta"])
    annotating.tag(holding(package, "Nature"), add=["Core", "Old"])
    edited = (
        "Title Name,ISSN Print,Title Tags,Custom Coverage,Custom Embargo,Title Holdings Status,Title Note\n"
        'Nature (London),00280836,"core, New",2005-2010,1 year,not selected,Renew in May\n'
        "Cell,,,,,Selected,\n"
        "Brain,,Lost,2005,,,\n"
        "Nonesuch,,Lost,,,,\n"
        "Mind,,a,b,,,,Selected\n"
        "Nature,,Twice,,,,\n"
    )
    dry = load(edited, dry_run=True)
    assert (local("tags"), Tag.objects.count(), Note.objects.count()) == ({"Nature": ["Core", "Old"]}, 2, 0)
    job = load(edited)
    assert (job.status, counts(job)) == (
        "completed_with_errors",
        {"updated": 1, "unchanged": 1, "not_found": 1, "failed": 3},
    )
    assert report(job, "changes") == [
        ["2", "Package", "Nature", "Title Holdings Status", "Selected", "Not selected"],
        ["2", "Package", "Nature", "Custom Coverage", "", "2005 - 2010"],
        ["2", "Package", "Nature", "Custom Embargo", "", "1 Year"],
        ["2", "Package", "Nature", "Title Tags", "Core, Old", "core, New"],
        ["2", "Package", "Nature", "Title Note", "", "General note;Renew in May;"],
    ]
    assert [(line, outcome, reason.partition(".")[0][:40]) for line, outcome, _, reason in report(job, "problems")] == [
        ("4", "Failed", "Custom Coverage: Write each range as 199"),
        ("5", "Not found", "No title has this name, ISSN, ISBN or id"),
        ("6", "Failed", "The row has more cells than there are he"),
        ("7", "Failed", "An earlier row has changed the same titl"),
    ]
    assert (list(files_of(dry).values()), dry.counts) == (list(files_of(job).values()), job.counts)
    assert local("tags") == {"Nature": ["Core", "New"]}
    assert counts(load("\n".join(edited.splitlines()[:2]))) == {"unchanged": 1}


def test_an_empty_cell_clears_only_on_request():
    cell = holding(make_package(rows=["Cell"]), "Cell")
    annotating.tag(cell, add=["Core"])
    annotating.customise(cell, custom_embargo="", custom_value_1="Fund 7")
    annotating.save_note(Note(holding=cell, title="Keep"))
    emptied = "Title Name,Title Tags,Custom Embargo,Title Note\nCell,,,\n"
    job = load(emptied)
    assert (counts(job), job.result["spared"]) == ({"unchanged": 1}, 2)
    assert counts(load(emptied, clear_empty=True)) == {"updated": 1}
    assert list(LocalData.objects.values_list("tags", "custom_embargo", "custom_value_1")) == [([], None, "Fund 7")]
    assert Note.objects.count() == 1


def test_a_vendors_values_do_not_become_the_librarys_own():
    package = make_package(rows=[row("Cell", title_id="1"), row("Mind", title_id="2")], folio_id="1-22")
    save_details(package, {"1": HoldingDetails(custom_coverage="2001 - Present", hidden=True, hidden_reason="By EP")})
    for data in export(package)[1].values():
        assert set(counts(load(data, clear_empty=True))) == {"unchanged"}
    assert (local("selected"), Package.objects.get().edited_fields) == ({}, [])


def test_a_title_in_two_packages_is_not_guessed():
    make_package("Big Deal", ["Cell"])
    make_package("Archive", ["Cell"])

    def tagged(job):
        assert counts(job) == {"updated": 1}
        return LocalData.objects.get(tags=[report(job, "changes")[0][-1]]).holding.package.name

    assert report(load("Title Name,Title Tags\nCell,A\n"), "problems")[0][-1].startswith("The title is in several")
    assert (
        tagged(load("Title Name,Title Tags\nCell,B\n", "2027_01_02_10_11_12_BigDeal_packagetitles (1).csv"))
        == "Big Deal"
    )
    assert tagged(load("Title Name,Title Tags\nCell,C\n", package="archive")) == "Archive"
    # As from another installation, where the packages had each other's ids.
    other_id = Package.objects.get(name="Archive").folio_id
    assert tagged(load(f"Package Id,Package Name,Title Name,Title Tags\n{other_id},Big Deal,Cell,D\n")) == "Big Deal"
    both = "Package Name,Title Name,Title Tags\nArchive,Cell,E\nBig Deal,Cell,F\n"
    assert load(both, package="Archive").error.startswith("The file is of several packages")
    assert not Tag.objects.filter(name__in="AEF").exists()


def test_a_row_number_or_a_namesake_gets_no_other_titles_data():
    bulletins = [journal("Bulletin", issn, title_id="bull", key=issn) for issn in ("0028-0836", "0036-8075")]
    make_package(rows=[*bulletins, row("Mosses", title_id="7")])
    job = load(
        "Title Id;Title Name;ISSN Print;Title Tags\n"
        "7;Tides;;A\nbull;Bulletin;0092-8674;B\nbull;Bulletin;;C\nbull;Bulletin;0036-8075;D\n",
        package="Package",
    )
    assert counts(job) == {"updated": 1, "not_found": 2, "failed": 1}
    assert list(LocalData.objects.values_list("holding__issn_print", "tags")) == [("0036-8075", ["D"])]


@pytest.mark.parametrize("label", ["Total,", ",Grand total:"])
def test_a_spreadsheets_total_is_not_the_book_whose_isbn_it_sums(label):
    make_package(rows=[row("Odes", online_identifier="9780306406157"), journal("Total", "0028-0836")])
    job = load(
        f"Title Id,Title Name,ISBN Online,Custom Value 1\n,Odes,9780306406157,\n,Total,,12\n{label},9780306406157,12\n",
        package="Package",
    )
    assert local("custom_value_1") == {"Total": "12"}
    assert [problem[:2] for problem in report(job, "problems")] == [["4", "Not found"]]


def test_a_file_that_has_been_through_a_spreadsheet():
    make_package(rows=[journal("Nature", "0028-0836"), row("Odes", title_id="7", online_identifier="9780306406157")])
    job = load(
        "Edited by Jo\n\ntitle id,title name,issn print,isbn online,title tags,custom value 1\n"
        ",Nature (London),280836,,A,Package Name\n7.0,Odes,,9780310000000,B,\n"
    )
    assert (counts(job), local("tags")) == ({"updated": 2}, {"Nature": ["A"], "Odes": ["B"]})


def test_folios_export():
    make_package("Other", [row("Cell", title_id="333")], folio_id="1-21")
    package = make_package("Named otherwise", [row("Cell (Online)", title_id="333")], folio_id="1-22")
    job = load(
        "Package Id,Package Name,Package Tags,Package Note\n1-22,Journals,big | deal,\n"
        "Title Id,Title Name,Custom Embargo,Title Tags,Title Note 1,Title Note 2\n"
        '333,Cell,5 null,a | b,2021-04-01 00:02:01.051Z;Technical note;Status;<p>R&amp;D</p><p>See <a href="https://x.example">'
        "this</a></p>,\n"
    )
    package.refresh_from_db()
    assert (job.status, counts(job), package.tags) == ("successful", {"updated": 2}, ["big", "deal"])
    assert (local("tags"), local("custom_embargo")) == ({"Cell (Online)": ["a", "b"]}, {"Cell (Online)": None})
    note = Note.objects.get()
    assert (notes.describe(note), note.updated_at.year) == (
        "Technical note;Status;R&D\nSee this (https://x.example)",
        2021,
    )
    assert report(job, "problems") == [
        ["4", "Value left out", "Cell", "Custom Embargo: “5 null” has no unit, so it was left out."]
    ]


def test_folios_own_files(shared_data):
    make_package(rows=[row("Custom", title_id=str(number)) for number in (3301, 3302, 3303)], folio_id="1-21")
    released, coming = (
        shared_data / "eholdings" / name / "package_export_with_3_titles.csv" for name in ("released", "next")
    )
    assert counts(load(released.read_bytes())) == {"unchanged": 1, "updated": 3}
    assert (counts(load(coming.read_bytes())), Note.objects.count()) == ({"unchanged": 4}, 6)


def test_a_note_edited_in_the_file_is_replaced_unless_a_colleague_edited_it_too():
    cell = holding(make_package(rows=["Cell"]), "Cell")
    annotating.save_note(Note(holding=cell, title="Renewal", content="May", updated_at=NOTED))

    def load_note(content):
        load(f"Title Name,Title Note\nCell,2026-03-04 15:06:07.089Z;General note;Renewal;{content}\n")
        return sorted(Note.objects.values_list("content", flat=True))

    assert [load_note(content) for content in ("June", "June", "July")] == [["June"], ["June"], ["July", "June"]]


@given(st.lists(st.tuples(*[st.text("ab;|\n<p>\\n ", max_size=8)] * 2), min_size=1, max_size=3), st.booleans())
def test_exported_notes_read_back_as_no_change(texts, is_folios):
    stored = [Note(pk=pk, title=f"T{title}", content=content) for pk, (title, content) in enumerate(texts, 1)]
    cell = " | ".join(f"2026-03-04 15:06:07.089Z;{notes.describe(note)}" for note in stored).strip()
    assert notes.notes_to_save(cell.replace("\n", r"\n") if is_folios else cell, stored, is_folios=is_folios) == []


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("publication_title\ttitle_url\nCell\tx\n", "The file has no local data."),
        ("Title Name,Publisher\nCell,x\n", "The file has no local data."),
        ("Package Name,Title Tags\nPackage,x\n", "The file does not say which titles"),
        ("Title Name,Title Tags,title tags\nCell,x,y\n", "The file has two columns headed Title Tags."),
    ],
)
def test_refusals(content, error):
    assert load(content).error.startswith(error)


def test_queries_do_not_grow_with_the_rows(django_assert_max_num_queries):
    make_package(rows=[f"Title {number}" for number in range(300)])
    rows = "".join(f"Title {number},T{number},Note {number}\n" for number in range(300))
    with django_assert_max_num_queries(120):
        assert counts(load(f"Title Name,Title Tags,Title Note\n{rows}")) == {"updated": 300}


def test_page_api_and_command(client_for, api_for, librarian, kbapp, tmp_path):
    make_package(rows=["Cell"])

    def upload(tag):
        return {"file": SimpleUploadedFile("tags.csv", f"Title Name,Title Tags\nCell,{tag}\n".encode("cp1250"))}

    client = client_for(librarian)
    client.post("/local-data/", {**upload("Přehled"), "dry_run": "true"})
    dry = work_off(librarian.jobs.get())
    assert "Pøehled" in client.get(dry.get_absolute_url()).text
    client.post(f"/local-data/jobs/{dry.pk}/again/", {"encoding": "cp1250"})
    work_off()
    assert local("tags") == {"Cell": ["Přehled"]}

    assert api_for(librarian).post("/api/local-data-loads", upload("API")).status_code == 202
    work_off()
    (tmp_path / "tags.csv").write_text("Title Name,Title Tags\nCell,Command\nNonesuch,x\n")
    result = kbapp("load_local_data", tmp_path / "tags.csv", "--dry-run", "--json")
    assert (result.returncode, result.json["counts"]) == (
        3,
        {"updated": 1, "unchanged": 0, "not_found": 1, "failed": 0},
    )
    assert local("tags") == {"Cell": ["API"]}
