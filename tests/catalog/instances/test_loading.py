import csv
import gzip
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from catalog.instances import jobs, saving
from catalog.instances.folio import Converter
from catalog.instances.generator import generate
from catalog.instances.models import Instance, LoadNote
from catalog.marc import stored
from catalog.models import Record
from common.errors import InputError
from jobs import lease, storage, uploads
from jobs.models import Job
from jobs.run import Postpone
from jobs.submit import cancel
from tests.catalog.records import bib, create, lines_of
from tests.support import files_of

FIRST, SECOND, SOURCED, LOCAL_TYPE = (f"0000000{n}-0000-4000-8000-000000000000" for n in range(1, 5))
ISSN = "913300b2-03ed-469a-8179-c1092c991227"
EBB = {
    "id": FIRST,
    "hrid": "in1",
    "title": "Ebbe für alle",
    "source": "FOLIO",
    "instanceTypeId": "6312d172-f0cf-40f6-b27d-9fa8feaf332f",
    "modeOfIssuanceId": "068b5344-e2a6-40df-9186-1829e13cd344",
    "identifiers": [{"identifierTypeId": ISSN, "value": "1050-124X"}],
    "contributors": [
        {"name": "Society", "contributorNameTypeId": "2e48e713-17f3-4c13-a9f8-23845bb210aa", "primary": True}
    ],
    "subjects": [{"value": "Tides"}, "Moon"],
    "publication": [{"publisher": "Pilots", "place": None, "dateOfPublication": 1999}],
    "languages": ["ger"],
    "natureOfContentTermIds": [LOCAL_TYPE],
    "notes": [{"note": "Ours", "staffOnly": True}],
    "electronicAccess": [{"uri": "https://a.example/", "relationshipId": "f5d0068e-6272-458e-8a81-b85e7b9a14aa"}],
    "precedingTitles": [{"title": "Slack", "identifiers": [{"identifierTypeId": ISSN, "value": "0000-0019"}]}],
    "succeedingTitles": [{"succeedingInstanceId": SECOND}],
    "metadata": {"createdDate": "2020-03-04T10:00:00.000+0000", "updatedDate": "2021-05-06T19:08:09.750+02:00"},
}
FLOW = {"id": SECOND, "hrid": "in2", "title": "Flow"}


def as_lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.fixture
def load(work):
    def run(content):
        data = content.encode() if isinstance(content, str) else content
        return work(jobs.start_load(uploads.store(ContentFile(data, "instances.jsonl"), None), None))

    return run


def counts(job):
    return {name: count for name, count in job.outcomes.items() if count}


def test_folio_instances_become_records_linked_across_batches(load, monkeypatch):
    monkeypatch.setattr(jobs, "BATCH_SIZE", 1)
    content = as_lines(EBB, FLOW, {"id": LOCAL_TYPE, "name": "newsletter"}, {"title": "No id"})

    job = load(content)

    assert (job.status, counts(job), files_of(job)) == ("successful", {"created": 3}, {})
    assert lines_of(Record.objects.get(uuid=FIRST).marc) == [
        "001 in1",
        "005 20210506170809.7",
        "008 200304|1999||||||||||||       |||||ger||",
        "022   $a1050-124X",
        "041   $ager",
        "110 2 $aSociety",
        "245 00$aEbbe für alle",
        "264  1$bPilots$c1999",
        "336   $atext",
        "653   $aTides",
        "653   $aMoon",
        "655  4$anewsletter",
        "780 00$tSlack$x0000-0019",
        "785 00$tFlow$win2",
        "856 40$uhttps://a.example/",
    ]
    assert lines_of(Record.objects.get(uuid=SECOND).marc)[-1] == "780 00$tEbbe für alle$x1050-124X$win1"
    assert counts(load(content)) == {"unchanged": 3}


def test_every_line_is_accounted_for(load):
    create(bib("245 00$aCatalogued", f"999 ff$i{SOURCED}"))
    renamed = FLOW | {"title": "=Flood", "languages": ["English"]}
    lines = as_lines(FLOW, renamed, {"id": SOURCED, "title": "Taken"}, {"id": "7", "title": "Odd"}, {"id": FIRST}, 5)

    job = load(lines.encode() + b'\n{"title": "Caf\xe9"}\n{"title": ')

    assert (job.status, counts(job)) == (
        "completed_with_errors",
        {"created": 1, "updated": 1, "skipped": 1, "failed": 5},
    )
    report = list(csv.reader(io.StringIO(files_of(job)["report.csv"].decode("utf-8-sig"))))
    assert [[*row[:3], row[3][:26]] for row in report[1:]] == [
        ["2", "'=Flood", "updated", "The language 'English' is "],
        ["3", "Taken", "skipped", "A MARC record has this UUI"],
        ["4", "Odd", "failed", "Its id is not a UUID."],
        ["5", "", "failed", "title: This cannot be empt"],
        ["6", "", "failed", "This is not a FOLIO instan"],
        ["8", "", "failed", "The line is not valid JSON"],
        ["9", "", "failed", "The line is not valid JSON"],
    ]
    assert (sorted(map(str, Record.objects.all())), LoadNote.objects.count()) == (["=Flood", "Catalogued"], 0)


@pytest.mark.parametrize("batch_size", [1, 500])
def test_a_load_takes_no_ones_control_number_and_marks_a_wrong_issn(load, monkeypatch, batch_size):
    monkeypatch.setattr(jobs, "BATCH_SIZE", batch_size)
    clash = {"id": FIRST, "hrid": "in2", "title": "Ebb", "identifiers": [{"identifierTypeId": ISSN, "value": "hello"}]}

    job = load(as_lines(FLOW, clash, FLOW | {"hrid": "in3"}, clash))

    report = list(csv.reader(io.StringIO(files_of(job)["report.csv"].decode("utf-8-sig"))))
    assert [[row[0], row[2], row[3].lstrip("'")[:26]] for row in report[1:]] == [
        ["2", "failed", "Another bib has this contr"],
        ["4", "created", "hello' is not a valid ISSN"],
    ]
    assert "022   $zhello" in lines_of(Record.objects.get(uuid=FIRST).marc)


@pytest.mark.parametrize(
    "content",
    [
        as_lines(EBB, FLOW).replace("\n", "\r\n").encode("utf-8-sig"),
        as_lines(EBB, FLOW).encode("utf-16"),
        gzip.compress(as_lines(EBB, FLOW).encode()),
        json.dumps([EBB, FLOW], indent=2),
        json.dumps({"instances": [EBB, FLOW], "totalRecords": 2}),
    ],
    ids=["windows", "utf-16", "gzip", "array", "api response"],
)
def test_files_as_people_save_them(load, content):
    assert counts(load(content)) == {"created": 2}
    assert sorted(map(str, Record.objects.all())) == ["Ebbe für alle", "Flow"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,title\n1,Flow\n", "does not hold JSON lines"),
        ("[]", "holds no records"),
        (as_lines(FLOW, {"title": "x" * 1_000_000}), "Line 2 has over 1,000,000 characters"),
    ],
    ids=["csv", "empty", "long line"],
)
def test_a_refused_file_changes_nothing(load, content, message):
    job = load(content)
    assert (job.status, message in job.error, Record.objects.count()) == ("failed", True, 0)


def test_an_interrupted_load_starts_again_and_counts_each_line_once(load, monkeypatch):
    monkeypatch.setattr(jobs, "BATCH_SIZE", 2)
    save, calls = saving.save, []

    def interrupted(drafts, job_id):
        calls.append(len(drafts))
        outcomes = save(drafts, job_id)
        if len(calls) == 2:
            raise Postpone(0)
        return outcomes

    monkeypatch.setattr(saving, "save", interrupted)
    job = load(as_lines(*({"title": f"Title {number}"} for number in range(5))))

    assert (counts(job), calls, Record.objects.count()) == ({"created": 5}, [2, 2, 2, 2, 1], 5)


def test_a_load_that_is_cancelled_half_way_changes_nothing(load, monkeypatch):
    load(as_lines(FLOW))
    before = list(Instance.objects.values()), list(Record.objects.values())
    monkeypatch.setattr(jobs, "BATCH_SIZE", 2)
    batches, saved = jobs._batches, []

    def cancel_from_a_page():
        cancel(Job.objects.latest("pk"))
        connection.close()

    def cancelled_after_one(remaining):
        yield next(each := batches(remaining))
        saved.extend(sorted(map(str, Record.objects.all())))
        with ThreadPoolExecutor(1) as colleague:
            colleague.submit(cancel_from_a_page).result()
        time.sleep(3 * lease.BEAT_SECONDS)
        yield from each

    monkeypatch.setattr(jobs, "_batches", cancelled_after_one)
    job = load(as_lines(FLOW | {"title": "Flood"}, {"title": "New"}, {"title": "Never reached"}))

    assert (saved, job.status, counts(job)) == (["Flood", "New"], "cancelled", {})
    assert (list(Instance.objects.values()), list(Record.objects.values())) == before


def test_a_load_whose_report_cannot_be_stored_changes_nothing(load, monkeypatch):
    def refuse(*_):
        raise storage.StorageError("The bucket is away.")

    monkeypatch.setattr(storage, "put", refuse)
    job = load(as_lines(FLOW, {"hrid": "untitled"}))

    assert (job.status, job.error, Record.objects.count()) == ("failed", "The bucket is away.", 0)


def test_run_again_asks_before_it_replaces_later_edits(load, api_for, admin):
    job = load(as_lines(FLOW))
    assert "would replace any that have been edited" in api_for(admin).post(f"/api/jobs/{job.pk}/run-again").text


def test_the_page_the_api_and_the_command_start_the_same_job(
    client_for, api_for, admin, librarian, work, kbapp, tmp_path
):
    path = tmp_path / "instances.jsonl"
    path.write_text(as_lines(FLOW))

    def upload():
        return {"file": ContentFile(path.read_bytes(), path.name)}

    assert client_for(librarian).post("/instances/load/", upload()).status_code == 403
    assert client_for(admin).post("/instances/load/", upload()).status_code == 302
    assert api_for(admin).post("/api/instances/loads", upload()).status_code == 202
    work()
    assert [counts(job) for job in Job.objects.order_by("id")] == [{"created": 1}, {"unchanged": 1}]
    assert kbapp("load_instances", path, "--json").json["counts"]["unchanged"] == 1


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 10**12) | st.text(st.characters(exclude_categories=["Cs"]), max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["value", "name", "uri", "title", "identifiers", "createdDate"]), inner)
    ),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(list(EBB)), ANY_JSON, max_size=2))
def test_any_damage_gives_a_sound_record_or_a_reason(damage):
    try:
        draft, _ = Converter({}).convert(EBB | damage)
    except InputError:
        return
    record = generate(draft.data.stored())
    assert stored.decode(stored.encode(record)).fields == record.fields
