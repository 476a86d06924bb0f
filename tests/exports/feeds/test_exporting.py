import csv
import io
from pathlib import Path

import pymarc
import pytest
from django.db import OperationalError, connection

from catalog import store
from changes import service
from changes.collectors import MemoryCollector
from changes.delivery import Delivery
from common.errors import InputError
from exports.feeds import jobs, streams
from exports.feeds.forms import ExportChangesForm, StreamForm
from holdings import annotating
from holdings.kbart.reading import TitleList
from holdings.models import AccessStatusType, Note, Tag
from holdings.versions import change_package
from jobs import lifecycle, runner, storage
from jobs.submit import cancel
from tests.catalog.records import authority, bib, create, update
from tests.holdings.factories import holding, journal, make_package
from tests.support import files_of


def make_stream(items, filter_=""):
    form = StreamForm({"name": f"{items} {filter_}", "items": items, "filter": filter_})
    assert form.is_valid(), form.errors
    return form.save(None)


def start(stream, to_folder=False, **options):
    form = ExportChangesForm(stream, options)
    assert form.is_valid()
    return form.start(None, to_folder=to_folder)


@pytest.fixture
def export(work):
    return lambda stream, **options: work(start(stream, **options))


def content(job):
    assert job.status == "successful", job.error
    return b"".join(files_of(job).values())


def sent(job, column="Title Name"):
    return [(row["Change"], row[column]) for row in csv.DictReader(io.StringIO(content(job).decode("utf-8-sig")))]


def records(job):
    return [(record.leader[5], record["001"].data) for record in pymarc.MARCReader(content(job))]


def test_loads_become_changes(package, export):
    stream = make_stream("holdings")
    assert sent(export(stream, peek=True)) == sent(export(stream)) == [("NEW", "Cell"), ("NEW", "Nature")]

    make_package("Journals", ["Nature", "Cell"])
    job = export(stream)
    assert (job.description, job.total, files_of(job)) == ("No changes for holdings", 0, {})

    make_package("Journals", [journal("Nature", "0028-0836"), "Brain"])
    job = export(stream)
    assert sent(job) == [("DELETED", "Cell"), ("MODIFIED", "Nature"), ("NEW", "Brain")]
    assert job.outcomes == {"new": 1, "modified": 1, "deleted": 1}


def test_whatever_shows_in_a_row_is_a_change(package, export):
    stream = make_stream("holdings")
    export(stream)
    annotating.tag(holding(package, "Cell"), add=["Core"])
    assert sent(export(stream), "Title Tags") == [("MODIFIED", "Core")]
    annotating.save_note(Note(holding=holding(package, "Nature"), title="Renew"))
    assert sent(export(stream)) == [("MODIFIED", "Nature")]
    change_package(package, name="Serials")
    assert sent(export(stream), "Package Name") == [("MODIFIED", "Serials")] * 2


def test_leaving_and_returning_to_a_filter(package, export):
    annotating.tag(holding(make_package("Other", ["Cell"]), "Cell"), add=["Core"])
    stream = make_stream("holdings", f"http://127.0.0.1/packages/{package.pk}/?q=&tag=Core&after=x")
    assert (stream.filter, stream.filter_in_words) == (f"tag=Core&package={package.pk}", "Journals; Tags: Core")
    for edit, change in (("add", "NEW"), ("remove", "DELETED"), ("add", "NEW")):
        annotating.tag(holding(package, "Cell"), **{edit: ["Core"]})
        assert sent(export(stream)) == [(change, "Cell")]


@pytest.mark.parametrize(
    ("items", "filter_", "message"),
    [
        ("holdings", "tpye=book", "There is no filter named “tpye”"),
        ("holdings", "type=scroll", "type: Select a valid choice"),
        ("packages", "package=x", "package: Give its number"),
        ("records", "scope=title&q=a", "scope: Select a valid choice"),
        ("bibs", "status=deleted", "There is no filter named “status”"),
        ("holdings", "package=999999", "There is no package with the number 999999"),
        ("holdings", "type=book&type=journal", "type: Give only one"),
        ("holdings", "/packages/?q=springer", "That is not the address of a search of titles"),
        ("holdings", "http://[/nowhere", "That is not the address"),
        ("bibs", "/catalog/records/3/", "That is not the address"),
        ("bibs", "/catalog/bibs/?status=deleted", "A stream follows live records"),
    ],
)
def test_bad_filter_is_refused(db, items, filter_, message):
    assert StreamForm({"name": "x", "items": items, "filter": filter_}).errors["filter"][0].startswith(message)


def test_filters_follow_a_rename(package, export):
    trial = AccessStatusType.objects.create(name="Trial")
    annotating.tag(holding(package, "Cell"), add=["Core"])
    annotating.customise(holding(package, "Cell"), access_status=trial)
    stream = make_stream("holdings", "tag=core&access_status=Trial")
    export(stream)
    annotating.rename_tag(Tag.objects.get(), "Core & more")
    trial.name = "On trial"
    annotating.save_access_status(trial)
    assert sent(export(stream)) == [("MODIFIED", "Cell")]


def test_titles_as_marc_are_deleted_when_they_leave_the_filter(package, export):
    stream = make_stream("holdings", "selected=true")
    numbers = [number for _, number in records(export(stream, format="marc"))]
    annotating.customise(holding(package, "Cell"), selected=False)
    annotating.customise(holding(package, "Nature"), custom_embargo="6 Months")
    assert records(export(stream, format="marc")) == [("d", numbers[0]), ("n", numbers[1])]


def test_packages(package, export):
    stream = make_stream("packages", "q=journals")
    assert sent(export(stream), "Package Name") == [("NEW", "Journals")]
    change_package(package, name="Serials")
    assert sent(export(stream), "Package Name") == [("DELETED", "Serials")]


def test_kbart_changes_cannot_be_loaded_as_a_whole_list(package, export, tmp_path):
    data = content(export(make_stream("holdings"), format="kbart"))
    assert [line.split("\t")[:3] for line in data.decode().splitlines()] == [
        ["Change", "Item Id", "publication_title"],
        *(["NEW", str(holding(package, title).pk), title] for title in ("Cell", "Nature")),
    ]
    (tmp_path / "changes.txt").write_bytes(data)
    with pytest.raises(InputError, match="holds only changes"):
        list(TitleList(tmp_path / "changes.txt").batches())


def test_marc_deletions_are_d_records(db, export):
    emma, dune, undone, _ = create(
        bib("001 emma", "245 10$aEmma"),
        bib("001 dune", "245 10$aDune"),
        bib("001 undone", "245 10$aUndone"),
        authority("001 austen", "100 1 $aAusten, Jane"),
    )
    everything, filtered = make_stream("records"), make_stream("bibs", "q=emma")
    service.collect_changes(everything.pk, only := MemoryCollector(), items="authorities")
    assert [(change.kind, change.label) for change in only.changes] == [("authorities", "Austen, Jane")]
    assert records(export(everything)) == [("n", "emma"), ("n", "dune"), ("n", "undone"), ("n", "austen")]
    assert records(export(filtered)) == [("n", "emma")]

    service.collect_changes(everything.pk, only := MemoryCollector(), items="bibs")
    assert only.changes == []  # the authority is outside the subtype, not deleted

    update(emma, bib("001 emma", "245 10$aPersuasion"))
    update(dune, bib("001 dune", "245 10$aDune", status="d"))
    store.revert({undone: 0}, None)
    assert records(export(everything)) == [("n", "emma"), ("d", "dune"), ("d", "undone")]
    assert records(export(filtered)) == [("d", "emma")]


def test_nothing_is_consumed_unless_the_file_is_stored(package, export, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    stream = make_stream("holdings")
    with monkeypatch.context() as patch:
        patch.setattr(storage, "put", full)
        assert export(stream).status == "failed"
    assert len(sent(export(stream))) == 2


def test_cancelling_at_the_last_moment_consumes_nothing(package, work, monkeypatch):
    stream = make_stream("holdings")
    job = start(stream)
    write = jobs.write_changes
    monkeypatch.setattr(jobs, "write_changes", lambda *arguments: (write(*arguments), cancel(job)))
    assert (work(job).status, files_of(job)) == ("cancelled", {})
    with Delivery(stream.pk) as delivery:
        assert delivery.counts == {"NEW": 2, "MODIFIED": 0, "DELETED": 0}


@pytest.mark.parametrize("dies_in", ["consume", "__exit__"])
def test_dying_just_before_or_after_consuming_loses_and_repeats_nothing(package, work, export, monkeypatch, dies_in):
    def die(*_):
        connection.close()
        raise OperationalError

    stream = make_stream("holdings")
    job = start(stream)
    with monkeypatch.context() as patch:
        patch.setattr(Delivery, dies_in, die)
        runner.work(job.parts.get().pk)
    job.refresh_from_db()
    assert (job.files.count(), job.downloads) == (1, [])
    make_package("Journals", ["Nature"])
    lifecycle.take_back(job.parts.all())
    deliveries = [sent(work(job)), sent(export(stream))]
    if dies_in == "consume":
        assert deliveries == [[("NEW", "Nature")], []]
    else:
        assert deliveries == [[("NEW", "Cell"), ("NEW", "Nature")], [("DELETED", "Cell")]]


def test_command_brings_the_file_of_one_that_was_killed(package, export, kbapp, tmp_path):
    orphan = export(make_stream("holdings"), to_folder=True)
    for expected in (files_of(orphan), {}):
        files = kbapp("export_changes", "holdings", "--output", tmp_path, "--json").json["files"]
        assert {Path(file).name: Path(file).read_bytes() for file in files} == expected


def test_a_file_that_a_command_asked_for_keeps_its_count_of_problems(export, client, librarian):
    make_package(rows=[journal("Cell", title_url="https://e.example/[[id]]")])
    job = export(stream := make_stream("holdings"), to_folder=True, format="kbart")
    assert list(streams.uncopied(stream.pk)) == [job]

    streams.reset(stream, None)

    client.force_login(librarian)
    assert "1 address or other value may not work" in client.get(job.get_absolute_url()).text
    assert not streams.uncopied(stream.pk)


def test_commands(package, kbapp, tmp_path):
    assert kbapp("create_stream", "Index", "--items", "holdings").returncode == 0
    first = kbapp("export_changes", "index", "--output", tmp_path, "--json").json
    assert (first["counts"], first["files"]) == (
        {"new": 2, "modified": 0, "deleted": 0},
        [*map(str, tmp_path.iterdir())],
    )
    assert kbapp("reset_stream", "Index").returncode == 0
    again = kbapp("export_changes", "Index", "--output", tmp_path, "--peek", "--json").json
    assert again["counts"] == {"new": 0, "modified": 2, "deleted": 0}
