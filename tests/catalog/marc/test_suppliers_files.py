"""Files as harvesters, other systems and editors hand them over."""

from html import escape
from pathlib import Path

import orjson
import pytest

from catalog.marc import framing
from catalog.marc.errors import NothingToLoadError, NotMarc21Error
from catalog.marc.formats import JSON, MARCXML, MRK
from catalog.marc.reading import frames, parse
from catalog.marc.rejects import as_file
from catalog.marc.screening import clean_forms
from catalog.marc.suppression import is_suppressed
from catalog.models import Record
from tests.catalog.marc.samples import outcomes, raw, shown, titled, titles
from tests.imports.support import log_of, run_import

FILES = Path(__file__).parent / "files"
RECORDS = [titled(b"One"), titled("Twö & <3".encode()), titled(b"Three")]


def harvest(*records):
    return b'<OAI-PMH xmlns:m="http://www.loc.gov/MARC21/slim"><ListRecords>%b</ListRecords></OAI-PMH>' % b"".join(
        records
    )


def harvested(data, status=b""):
    marc = data and b"<metadata>%b</metadata>" % MARCXML.render(data).replace(b"<", b"<m:").replace(b"<m:/", b"</m:")
    return b"<record>\n<header %b><identifier>oai:x:1</identifier></header>%b</record>" % (status, marc)


def sru(pack):
    records = (f'<?xml version="1.0"?>{MARCXML.render(data).decode()}' for data in RECORDS)
    body = "".join(f"<zs:record><zs:recordData>{pack(text)}</zs:recordData></zs:record>" for text in records)
    return f'<zs:records xmlns:zs="urn:srw">{body}</zs:records>'.encode()


def source_record(data):
    return {
        "id": "x",
        "rawRecord": {"content": data.decode()},
        "parsedRecord": {"content": orjson.loads(JSON.render(data))},
    }


def test_a_harvests_deletes_are_applied_or_skipped_with_the_reason(db):
    run_import(FILES / "oai-deletes/1-full.xml")

    job = run_import(FILES / "oai-deletes/2-incremental.xml")

    assert (job.status, [entry.outcome for entry in log_of(job)]) == ("successful", ["updated", "skipped", "deleted"])
    assert log_of(job)[1].reason.startswith("The supplier has deleted oai:example:2, but sent no MARC record")
    assert sorted(record.parsed().first("001") for record in Record.objects.live()) == ["oai1", "oai2"]


def test_a_deleted_header_marks_its_own_record_only_wherever_a_chunk_ends(file_of, monkeypatch):
    deleted = b"status='deleted'"
    data = harvest(
        harvested(RECORDS[0], deleted), harvested(RECORDS[1]), harvested(b"", deleted), harvested(RECORDS[2])
    )
    expected = [RECORDS[0].replace(b"nam", b"dam"), RECORDS[1], NothingToLoadError, RECORDS[2]]

    def read(*pieces):
        return [getattr(each, "data", type(each)) for each in outcomes(file_of(*pieces))]

    for size in range(50, 600, 7):
        monkeypatch.setattr(framing, "CHUNK_SIZE", size)
        assert read(data) == expected
    assert read(*as_file(list(frames(file_of(data)))).pieces) == expected


def test_comments_in_a_mrk_file_are_ignored():
    [parsed] = outcomes(FILES / "mrk-comments/1-a.mrk")

    assert shown(parsed.record)[2:] == [
        ("245", "10$aSlipway plans."),
        ("650", " 0$aShipyards."),
        ("856", "40$uhttps://v.example/3"),
    ]
    assert parsed.repairs == ()


@pytest.mark.parametrize(
    ("name", "title"), [("folio-wrapper/1-records.json", "JSON one."), ("sru-string/1-sru.xml", "Net sheds.")]
)
def test_a_record_inside_an_answer_is_found(name, title):
    assert titles(FILES / name) == [title]


@pytest.mark.parametrize(
    "data",
    [
        sru(escape),
        sru(lambda text: f"<![CDATA[{text}]]>"),
        orjson.dumps({"sourceRecords": [source_record(data) for data in RECORDS], "totalRecords": 3}),
        b"\n".join(orjson.dumps(source_record(data)) for data in RECORDS),
        b'{"records": [%b]}' % b",".join(map(JSON.render, RECORDS)),
        b"# Checked\n#=LDR  gone\n\n" + b"# Next\n".join(map(MRK.render, RECORDS)) + b"# End",
    ],
)
def test_what_surrounds_the_records_changes_nothing(file_of, monkeypatch, data):
    for size in range(300, 700, 11):
        monkeypatch.setattr(framing, "CHUNK_SIZE", size)
        assert [(parsed.data, parsed.repairs) for parsed in outcomes(file_of(data))] == [(each, ()) for each in RECORDS]


def test_unimarc_fails_as_not_marc_21(db):
    [entry] = log_of(run_import(FILES / "unimarc/1-a.mrc"))

    assert (entry.outcome, entry.reason[:39]) == ("failed", "This record is in UNIMARC, not MARC 21.")
    assert not Record.objects.exists()


@pytest.mark.parametrize(
    ("fields", "is_unimarc"),
    [
        ([("200", b"1 $aIl faro")], True),
        ([("100", b"  $a20140730afrey50      ba0"), ("210", b"02$aUnesco")], True),
        ([("100", b"1 $aAusten, Jane")], False),
        ([("200", b"  $aLocal"), ("245", b"10$aEmma")], False),
    ],
)
def test_unimarc_is_known_by_its_fields_even_under_a_marc_21_leader(file_of, fields, is_unimarc):
    path = file_of(raw(("001", b"1"), *fields))

    assert isinstance(outcomes(path)[0], NotMarc21Error) == is_unimarc
    assert not is_unimarc or clean_forms(list(frames(path)), "") == [None]


@pytest.mark.parametrize("option", [0, orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2])
def test_folios_source_records_bring_their_suppression(option, tmp_path, monkeypatch):
    monkeypatch.setattr(framing, "CHUNK_SIZE", 4000)
    flags = [True, False, True] * 5
    wrapped = [source_record(RECORDS[0]) | {"additionalInfo": {"suppressDiscovery": each}} for each in flags]
    answer = {"totalRecords": len(flags), "sourceRecords": wrapped, "trace": {"took": 1}}
    (path := tmp_path / "records.json").write_bytes(orjson.dumps(answer, option=option))
    assert [is_suppressed(parse(frame).record) for frame in frames(path)] == flags


def test_a_broken_line_of_folios_source_records_costs_no_other(tmp_path):
    one, two, three = (orjson.dumps(source_record(each)) for each in RECORDS)
    (path := tmp_path / "records.jsonl").write_bytes(b"\n".join([one, two[:-9], three]))
    assert [frame.data.strip() for frame in frames(path)] == [one, two[:-9], three]
