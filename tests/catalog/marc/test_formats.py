import codecs
import gzip
import io
import zipfile

import pymarc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.marc import framing, stored
from catalog.marc.formats import FORMATS, JSON, MARCXML, MRK
from catalog.marc.reading import NothingToLoadError, RecordError, frames, pack, parse, unpack
from catalog.marc.rejects import as_file
from common.errors import InputError
from tests.catalog.marc.samples import outcomes, records, shown, titled, titles

RECORDS = [titled(b"One"), titled("Twö".encode()), titled(b"Three")]
TITLES = ["One", "Twö", "Three"]
every_format = pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


@every_format
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(records, min_size=1, max_size=2))
def test_what_is_written_reads_back_the_same(file_of, format, originals):
    data = [stored.encode(record) for record in originals]

    results = outcomes(file_of(format.document(data)))

    assert [(parsed.data, parsed.repairs) for parsed in results] == [(one, ()) for one in data]


def test_pymarc_reads_our_xml_and_json():
    from_xml = pymarc.parse_xml_to_array(io.BytesIO(MARCXML.document(RECORDS)), strict=True)
    from_json = [next(iter(pymarc.JSONReader(io.StringIO(JSON.render(r).decode())))) for r in RECORDS]

    assert [record.as_marc() for record in from_xml] == RECORDS
    assert [record.as_marc() for record in from_json] == RECORDS


@every_format
def test_records_are_found_wherever_a_chunk_ends(file_of, monkeypatch, format):
    path = file_of(format.document(RECORDS * 3))
    whole = list(frames(path))

    for size in range(130, 400, 7):
        monkeypatch.setattr(framing, "CHUNK_SIZE", size)
        assert list(frames(path)) == whole


@pytest.mark.parametrize("format", [MARCXML, JSON, MRK], ids=lambda format: format.name)
@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r"),
        lambda data: data.decode().replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    ],
)
def test_text_formats_are_read_however_they_were_saved(file_of, format, saved):
    path = file_of(saved(format.document(RECORDS)))

    assert [parsed.data for parsed in outcomes(path, encoding="cp1252")] == RECORDS


def test_a_zip_may_mix_formats_and_its_reports_are_passed_over(file_of):
    reports = {
        "README.txt": b"Each record begins\n=LDR  00000nam",
        "titles.csv": b"title,isbn",
        "report.xlsx": zipped(x=b""),
        "manifest.xml": b"<files/>",
        "notes.html": b"<!DOCTYPE html>",
        "deletes.mrc": b"",
    }
    path = file_of(zipped(a=RECORDS[0], **reports, b=MARCXML.document(RECORDS[1:])))

    assert titles(path) == TITLES
    assert [(f.position, f.member) for f in frames(path)] == [(1, "a"), (2, "b"), (3, "b")]
    assert unpack(pack(list(frames(path)))) == list(frames(path))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("2.mrc", b"Hello", "2.mrc holds no MARC records"),
        ("2.zip", zipped(a=RECORDS[1]), "2.zip holds another zip or gzip file"),
        ("2.xml", b"<modsCollection><mods/></modsCollection>", "2.xml holds MODS records"),
    ],
)
def test_a_file_in_a_zip_that_should_have_held_records_fails(file_of, name, data, message):
    first, second = outcomes(file_of(zipped(a=RECORDS[0], **{name: data})))

    assert (first.data, str(second)[: len(message)]) == (RECORDS[0], message)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no MARC records"),
        (b"title,issn\nNature,0028-0836\n", "no MARC records"),
        (b"<html><body>Sign in</body></html>", "is a web page, with no MARC records"),
        (b"<!doctype html><title>Sign in</title>", "is a web page"),
        (b"%PDF-1.7", "is a PDF"),
        (zipped(**{"[Content_Types].xml": b"<Types/>", "xl/workbook.xml": b"<w/>"}), "is an Excel or Word file"),
        (zipped(a=b"", b=b"Hello"), "The 2 files in the zip file hold no MARC records. a is empty"),
        (gzip.compress(b"a.xml".ljust(257, b"\0") + b"ustar"), "is a tar"),
        (b"publication_title\tprint_identifier\n", "is a KBART title list"),
        (b'{"id": "1", "instanceTypeId": "2"}', "holds FOLIO instances"),
        (b"<OAI-PMH><record><header/><metadata><oai_dc:dc /></metadata></record></OAI-PMH>", "holds Dublin Core"),
        (b'<OAI-PMH><error code="noRecordsMatch"/></OAI-PMH>', "no records match"),
        (b'<OAI-PMH><error code="badVerb">Illegal {verb}</error></OAI-PMH>', "error: “Illegal {verb}”"),
        (b"<r><numberOfRecords>0</numberOfRecords></r>", "no records match"),
        (b"<r><numberOfRecords>0</numberOfRecords><diagnostic><message>Bad query</message>", "error: “Bad query”"),
        (b'<!DOCTYPE c [<!ENTITY a "aaaa">]><collection><record/></collection>', "DOCTYPE"),
        (gzip.compress(RECORDS[0] * 50)[:-20], "cut short"),
    ],
)
def test_a_file_that_is_not_marc_is_refused(file_of, data, message):
    with pytest.raises(InputError, match=message):
        list(frames(file_of(data)))


def test_a_record_that_never_ends_is_not_held_in_memory(file_of, monkeypatch):
    monkeypatch.setattr(framing, "CHUNK_SIZE", 500)
    monkeypatch.setattr(framing, "MAX_RECORD_SIZE", 1_000)
    path = file_of(MARCXML.document([RECORDS[0], titled(b"x" * 1_800), RECORDS[2]]))

    assert titles(path) == ["One", "MalformedRecordError", "Three"]


@pytest.mark.parametrize(
    ("format", "sound", "broken", "message"),
    [
        (MARCXML, "Twö</subfield>", "Twö</sub>", "line 14, column 33"),
        (MARCXML, "Twö", "&secret;", "Entity 'secret' not defined"),
        (JSON, 'Twö"}', 'Twö"', "line 2"),
        (JSON, '"Twö"', "[]", "not a MARC-in-JSON record"),
        (MRK, "=245  10$aTwö", "=24510$aTwö", "Line 7"),
    ],
)
def test_a_broken_record_is_located_and_costs_no_other(file_of, format, sound, broken, message):
    path = file_of(format.document(RECORDS).replace(sound.encode(), broken.encode()))

    first, second, third = outcomes(path)

    assert (first.data, third.data) == (RECORDS[0], RECORDS[2])
    assert message in str(second)


def test_xml_from_a_harvest_with_prefixes_comments_and_aleph_fields(file_of):
    path = file_of(b"""<OAI-PMH xmlns:m="http://www.loc.gov/MARC21/slim"><!-- <record> -->
        <record><header status="deleted"/></record>
        <record><header/><metadata><m:record xsi:schemaLocation="x">
          <m:leader>00000nam a2200000   4500</m:leader>
          <m:controlfield tag="FMT">BK</m:controlfield>
          <m:datafield tag="245" ind1="" ind2="0">
            <m:subfield code="a">a<!-- note --><![CDATA[</record>]]></m:subfield>
          </m:datafield>
        </m:record></metadata></record></OAI-PMH>""")

    deleted, parsed = outcomes(path)

    assert isinstance(deleted, NothingToLoadError)
    assert shown(parsed.record) == [("FMT", "  $aBK"), ("245", " 0$aa</record>")]


@pytest.mark.parametrize("character", [b"\x1f", b"\x00", b"&#x1E;", b"&#11;", "\uffff".encode()])
def test_a_character_that_xml_forbids_does_not_cost_the_record(file_of, character):
    [parsed] = outcomes(file_of(MARCXML.document([titled(b"A?!B")]).replace(b"?!", character)))

    assert parsed.data == titled(b"A B")
    assert parsed.repairs == ("Control characters, which XML forbids, were made blanks.",)


def test_json_indicators_may_be_numbers(file_of):
    [parsed] = outcomes(file_of(JSON.document(RECORDS[:1]).replace(b'"ind2":"0"', b'"ind2":0')))

    assert parsed.data == RECORDS[0]


def test_json_as_an_indented_array(file_of):
    lines = [JSON.render(data).replace(b",", b",\n  ") for data in RECORDS]

    assert titles(file_of(b"[\n", b",".join(lines), b"]\n")) == TITLES


def test_mrk_mnemonics_wrapped_lines_and_a_lost_leader(file_of):
    path = file_of(
        b"=LDR  00000nam\\\\2200000\\\\\\4500\n=008  96\\\\s\n"
        b"=245  1\\$a{Lstrok}{acute}od{zacute} {dollar}5 {other}\n  goes on\n\n=001  2\n"
    )

    first, second = outcomes(path)

    assert first.record.fields == [
        ("008", "96  s"),
        ("245", "1 \x1faŁo\u0301dz\u0301 $5 {other} goes on"),
    ]
    assert "no leader" in str(second)


@pytest.mark.parametrize(
    ("names", "is_zipped"), [*(([name], way) for name in FORMATS for way in (False, True)), (["marc", "mrk"], True)]
)
def test_rejected_frames_make_a_file_that_loads_again(file_of, names, is_zipped):
    documents = {name: FORMATS[name].document(RECORDS) for name in names}
    path = file_of(zipped(**documents) if is_zipped else documents[names[0]])

    extension, pieces = as_file(frame for frame in frames(path) if b"One" not in frame.data)

    assert extension == ("zip" if len(names) > 1 else FORMATS[names[0]].extension)
    assert titles(file_of(b"".join(pieces))) == TITLES[1:] * len(names)


_damage = st.tuples(
    st.integers(0, 400),
    st.integers(0, 3),
    st.binary(max_size=2) | st.sampled_from([bytes([byte]) for byte in b'\x1b\x1d\x1e\x1f\n\\{}<>"$ 0']),
)


@every_format
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(_damage, min_size=1, max_size=4))
def test_any_damage_gives_a_sound_record_or_a_named_error(file_of, format, damages):
    middle = bytearray(format.render(RECORDS[1]))
    for start, length, replacement in damages:
        middle[start % len(middle) : start % len(middle) + length] = replacement
    first, last = format.render(RECORDS[0]), format.render(RECORDS[2])
    separator = b"" if format.name == "marc" else b"\n"
    found = []

    for frame in frames(file_of(format.header, first, middle, separator, last, format.footer)):
        try:
            record, data, _ = parse(frame)
        except RecordError:
            continue
        found.append(data)
        assert stored.encode(record) == data
        assert len(pymarc.parse_xml_to_array(io.BytesIO(MARCXML.document([data])))) == 1

    assert found[-1] == RECORDS[2]
