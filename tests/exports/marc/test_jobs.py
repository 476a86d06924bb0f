import hashlib
import json
from uuid import uuid4

import pytest

from catalog import store
from catalog.marc.formats import FORMATS
from catalog.marc.reading import frames, parse
from catalog.marc.stored import decode
from catalog.models import Record
from catalog.search import choosing, results
from catalog.search.lists import id_lists, resolving
from common.errors import InputError
from exports.marc import fetching, reports
from exports.marc.forms import ExportForm, ProfileForm
from exports.marc.jobs import ExportMarc
from exports.marc.models import Problem, Slice
from jobs import lifecycle, runner
from jobs.models import Part, Schedule
from jobs.run import LeaseLost, Run
from jobs.submit import run_again, submit
from tests.exports.marc.support import (
    authority,
    bib,
    counts_of,
    marc_of,
    record_files,
    report_of,
    stored,
    submitted,
)
from tests.imports.support import run_import
from tests.support import files_of


@pytest.fixture
def seven(db):
    return stored(*[bib(f"b{number}", f"Title {number}") for number in range(7)])


def test_every_id_is_accounted_for_and_output_follows_the_list(work):
    emma, sense, gone, _, _, austen = stored(
        bib("in1", "Emma"),
        bib("in2", "Sense", "010   $a   85000002 "),
        bib("in3", "Gone", status="d"),
        bib("7", "One"),
        bib("7", "Other"),
        authority("a1", "Austen", "n  79032879"),
    )
    unknown = str(uuid4())
    ids = ["ID", "85-2", emma.source_uuid, "IN1", "", gone.uuid, "7", austen.uuid, unknown, unknown[1:]]

    job = work(submitted([*ids, "=SUM(A:A)", "1.2E+11", "in9", sense.uuid], record_type="bib"))

    assert record_files(job) == {".mrc": marc_of(sense, emma)}
    assert report_of(job) == [
        ("4", "IN1", "duplicate", "An earlier line names the same record."),
        ("6", str(gone.uuid), "not_found", "The record is deleted, and deleted records were not asked for."),
        ("7", "7", "failed", "Several records have this number: “One”; “Other”. List a UUID instead."),
        ("8", str(austen.uuid), "not_found", "This is the ID of an authority record."),
        ("9", unknown, "not_found", "No record has this ID."),
        ("10", unknown[1:], "invalid", "This is not a valid UUID."),
        ("11", "'=SUM(A:A)", "invalid", "This is not a UUID or a number."),
        ("12", "1.2E+11", "invalid", "A spreadsheet has rounded this number. Format the column as text."),
        ("13", "in9", "not_found", "No record has this ID."),
        ("14", str(sense.uuid), "duplicate", "An earlier line names the same record."),
    ]
    assert job.counts == {"exported": 2, "duplicate": 2, "invalid": 3, "not_found": 4, "failed": 1}
    assert job.status == "completed_with_errors"
    assert not Slice.objects.exists()
    assert not Problem.objects.exists()


@pytest.mark.parametrize("many", [1, 100])
def test_a_control_number_that_looks_like_a_uuid_is_found_in_a_list_of_any_length(work, monkeypatch, many):
    monkeypatch.setattr(resolving, "MANY_UUIDS", many)
    number, unknown = str(uuid4()), str(uuid4())
    assert counts_of(work(submitted([number]))) == {"not_found": 1}
    [emma] = stored(bib(number.upper(), "Emma"))

    job = work(submitted([unknown, number]))

    assert record_files(job) == {".mrc": marc_of(emma)}
    assert report_of(job) == [("1", unknown, "not_found", "No record has this ID.")]


def test_naming_the_kind_of_id_settles_a_number_that_is_both(work):
    by_number, by_lccn = stored(bib("85000002", "One"), bib("x", "Other", "010   $a85000002"))

    def exported(id_kind):
        return record_files(work(submitted(["85000002"], id_kind=id_kind)))[".mrc"]

    assert [exported(kind) for kind in ("", "control_number", "lccn")] == [b"", marc_of(by_number), marc_of(by_lccn)]


@pytest.mark.parametrize(("heading", "number"), [("LCCN", "1"), ("LC control number", "1"), ("HRID", "85000002")])
def test_a_heading_says_which_kind_of_number_its_column_holds(work, heading, number):
    [emma] = stored(bib("1", "Emma", "010   $a85000002"))

    job = work(submitted([heading, number, emma.uuid]))

    assert report_of(job) == [("2", number, "not_found", "No record has this ID.")]
    assert record_files(job) == {".mrc": marc_of(emma)}


@pytest.mark.parametrize("separator", [" ", ", ", ";", "\t", "\r\n"])
def test_pasted_uuids_may_share_a_line(work, seven, separator):
    form = ExportForm({"source": "ids", "ids": separator.join(str(row.uuid) for row in seven[:2])})
    assert form.is_valid()

    assert record_files(work(submit(ExportMarc, form.params(None), None))) == {".mrc": marc_of(*seven[:2])}


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 3, 5), (0, 2, 1, 3), (0, 6), (3,)])
def test_neighbouring_records_go_out_as_listed_and_no_others_with_them(work, seven, order):
    rows = [seven[index] for index in order]

    job = work(submitted([row.uuid for row in rows]))

    assert record_files(job) == {".mrc": marc_of(*rows)}
    assert job.files.get(name__endswith=".mrc").rows == len(rows)


def test_an_imports_records_include_those_that_it_left_unchanged(work):
    run_import([bib("1", "Emma"), bib("2", "Not in the second file")])
    second = run_import([bib("1", "Emma"), bib("3", "Sense")])
    dry_run = run_import([bib("1", "Emma")], dry_run=True)

    job = work(submitted(source="import", import_job=second.pk))

    assert counts_of(second) == {"created": 1, "unchanged": 1}
    assert record_files(job) == {".mrc": marc_of(*Record.objects.filter(label__in=["Emma", "Sense"]).order_by("id"))}
    assert not choosing.has_records(dry_run.pk)


def test_each_source_takes_its_own_records(work):
    emma, gone = stored(bib("1", "Emma"), bib("2", "Emma gone", status="d"), job_id=41)
    sense, austen = stored(bib("3", "Sense"), authority("a1", "Austen", "n79032879"), job_id=42)
    [undone] = stored(bib("4", "Emma undone"))
    store.revert({undone.id: 0}, None)

    def exported(ids=None, **data):
        return record_files(work(submitted(ids, **data)))[".mrc"]

    assert exported() == marc_of(emma, sense, austen)
    assert exported(record_type="authority") == marc_of(austen)
    assert exported(record_type="bib", include_deleted=True) == marc_of(emma, gone, sense)
    assert exported([gone.uuid, undone.uuid, "n79-32879"], include_deleted=True) == marc_of(gone, austen)
    assert exported(source="import", import_job=42) == marc_of(sense, austen)
    assert exported(source="search", record_type="bib", search="q=emma%00&cursor=from-50") == marc_of(emma)
    assert exported(source="search", record_type="bib", search="q=emma&status=either") == marc_of(emma, gone)


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_imports_back_and_no_large_record_is_lost(work, tmp_path, monkeypatch, format):
    monkeypatch.setattr(fetching, "RUN_BYTES", 20_000)
    sizes = (10, 9_000, 15_000, 10, 150_000)
    rows = stored(*[bib(str(size), "Café <&> {x}", "505 0 $a" + "x" * size) for size in sizes])

    files = record_files(work(submitted(format=format)))

    def imported(name):
        (tmp_path / "file").write_bytes(files.pop(name))
        return b"".join(parse(frame).data for frame in frames(tmp_path / "file"))

    if format == "marc":
        assert imported("-oversize.xml") == marc_of(rows[2], rows[4])
        del rows[4], rows[2]
    assert imported(f".{FORMATS[format].extension}") == marc_of(*rows)
    assert files == {}


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ({"dropped_tags": "59*, cat"}, ["001", "245", "856", "999", "999"]),
        ({"dropped_tags": "8.6 9xx"}, ["001", "245", "590", "CAT"]),
        ({"drop_identifiers": True}, ["001", "245", "590", "856", "CAT", "999"]),
        ({"dropped_tags": "001", "drop_identifiers": True}, ["245", "590", "856", "CAT", "999"]),
    ],
)
def test_a_profile_leaves_fields_out_as_it_stood_when_the_job_was_submitted(work, rules, kept):
    stored(bib("1", "Emma", *[f"{tag}   $ax" for tag in ("590", "856", "CAT", "999")]))
    profile = ProfileForm({"name": "Lean", **rules}).save()
    job = submitted(profile="Lean")
    profile.delete()

    assert [tag for tag, _ in decode(record_files(work(job))[".mrc"]).fields] == kept


def test_parts_split_by_count_and_size_and_the_manifest_lists_them(work, seven, settings, monkeypatch):
    monkeypatch.setattr(results, "ID_BATCH", 2)
    settings.MARC_PART_RECORDS = 3
    settings.MARC_FILE_BYTES = len(marc_of(*seven[:2]))

    job = work(submitted())

    assert record_files(job) == {
        "-00001.mrc": marc_of(*seven[0:2]),
        "-00001_002.mrc": marc_of(seven[2]),
        "-00002.mrc": marc_of(*seven[3:5]),
        "-00002_002.mrc": marc_of(seven[5]),
        "-00003.mrc": marc_of(seven[6]),
    }
    files = files_of(job)
    manifest = json.loads(files.pop("manifest.json"))
    assert manifest["counts"] == {"exported": 7, "duplicate": 0, "invalid": 0, "not_found": 0, "failed": 0}
    assert manifest["files"] == [
        {"name": name, "rows": data.count(b"\x1d"), "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in sorted(files.items())
    ]


@pytest.mark.parametrize("fatal_step", range(1, 14))
def test_a_worker_lost_at_any_step_changes_nothing(work, seven, settings, monkeypatch, fatal_step):
    settings.MARC_PART_RECORDS = 3
    monkeypatch.setattr(id_lists, "BATCH_SIZE", 2)
    monkeypatch.setattr(reports, "BATCH_SIZE", 2)
    steps = iter(range(1, 100))
    save = Run._save

    def save_or_die(run, step):
        if next(steps) == fatal_step:
            raise LeaseLost
        save(run, step)

    monkeypatch.setattr(Run, "_save", save_or_die)
    job = work(submitted([*(row.uuid for row in reversed(seven)), seven[6].uuid, "b9"]))
    assert not job.is_finished
    finished = set(job.files.filter(name__in=finished_files(job)).values_list("key", flat=True))

    lifecycle.take_back(job.parts.all())
    work(job)

    assert b"".join(record_files(job).values()) == marc_of(*reversed(seven))
    assert counts_of(job) == {"exported": 7, "duplicate": 1, "not_found": 1}
    assert [row[0] for row in report_of(job)] == ["8", "9"]
    assert finished <= set(job.files.values_list("key", flat=True))


def finished_files(job):
    return [f"records-{job.pk}-{part.args['part']:05}.mrc" for part in job.parts.filter(state=Part.State.DONE)]


@pytest.mark.parametrize(
    ("ids", "error"),
    [(["UUID"], "The list has no IDs."), (["1", "2", "3"], "The list has more than 2 IDs, which is the limit.")],
)
def test_an_empty_or_overlong_list_fails_with_a_reason(work, settings, ids, error):
    settings.MARC_MAX_IDS = 2

    job = work(submitted(ids))

    assert (job.status, job.error, files_of(job)) == ("failed", error, {})


def test_a_worker_goes_on_to_the_next_part_unless_another_job_is_waiting(seven, settings):
    settings.MARC_PART_RECORDS = 3
    first, second = submitted(), submitted()

    runner.work(first.parts.get().pk)
    assert first.parts.filter(state=Part.State.PENDING).count() == 2

    for part in first.parts.order_by("-number"):
        runner.work(part.pk)
    runner.work(second.parts.get().pk)
    second.refresh_from_db()
    assert b"".join(record_files(second).values()) == marc_of(*seven)
    assert second.status == "successful"


def test_a_worker_that_loses_the_race_for_the_next_part_takes_the_one_after(seven, settings, monkeypatch):
    settings.MARC_PART_RECORDS = 2
    job = submitted()

    def claim(part_id, delivery, real=lifecycle.claim):
        if Part.objects.get(pk=part_id).number == 1:
            assert real(part_id, "another worker")
        return real(part_id, delivery)

    monkeypatch.setattr(lifecycle, "claim", claim)
    runner.work(job.parts.get().pk)

    states = job.parts.order_by("number").values_list("state", flat=True)
    assert list(states) == [Part.State.PARKED, Part.State.RUNNING, Part.State.DONE, Part.State.DONE]


def test_every_id_on_a_line_is_exported_and_other_columns_are_owned_up_to(work, seven, client_for, librarian):
    first, second, third, fourth = (row.uuid for row in seven[:4])

    job = work(submitted([f"{first},{second}", f"{third},Emma,{fourth}"]))

    assert record_files(job) == {".mrc": marc_of(*seven[:3])}
    said = f"Other columns were ignored on 1 line, beginning with “Emma, {fourth}” on line 2."
    assert said in client_for(librarian).get(job.get_absolute_url()).text


def test_an_export_of_an_import_whose_records_are_gone_fails_and_says_so(work):
    [emma] = stored(bib("1", "Emma"), job_id=41)
    job = submitted(source="import", import_job=41)
    store.revert({emma.id: 0}, None)

    assert work(job).error == "Job 41 has no records to export: it was undone, or they are deleted."


@pytest.mark.parametrize("has_id", [True, False], ids=["renamed", "saved by name alone"])
def test_run_again_and_a_saved_export_follow_the_profile(work, settings, has_id):
    settings.MARC_PART_RECORDS = 1
    stored(*(bib(number, "Emma", "590   $aPaid too much") for number in "12"))
    profile = ProfileForm({"name": "Lean", "drop_identifiers": True}).save()
    first = work(submitted(profile="Lean"))
    if not has_id:
        del first.params["profile_id"]
    schedule = Schedule.objects.create(name="Nightly", kind=first.kind, params=first.params)
    ProfileForm({"name": "Leaner" if has_id else "Lean", "dropped_tags": "590 999"}, instance=profile).save()

    def scheduled():
        return work(submit(schedule.kind, schedule.params, None, schedule=schedule))

    for job in (work(run_again(first, None)), scheduled()):
        assert [[tag for tag, _ in decode(data).fields] for data in record_files(job).values()] == [["001", "245"]] * 2
    profile.delete()
    assert scheduled().error == "The export profile “Lean” is gone. Set this export up again."
    with pytest.raises(InputError, match="is gone"):
        run_again(first, None)
