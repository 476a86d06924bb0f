"""Real files, with yaz-marcdump as the outside judge."""

import re
import shutil
import subprocess
import unicodedata

import pytest

from catalog.marc import marc8, stored
from catalog.marc.reading import RecordError
from tests.catalog.marc.samples import outcomes, raw

UNREADABLE = {
    "defective/bad-second-record.xml": [2],
    "defective/cp1251.mrc": [1, 2, 3, 4, 5, 6],
    "defective/truncated.mrc": [19],
}


def composed(path):
    return [
        [(tag, unicodedata.normalize("NFC", content)) for tag, content in parsed.record.fields]
        for parsed in outcomes(path)
    ]


def test_every_record_of_every_file_is_read_or_has_a_reason(shared_data):
    sources = (shared_data / "marc/SOURCES.md").read_text()
    listed = re.findall(r"^\| `(\S+/\S+)` \|.*? (\d+) \| (?:\d+|-) \|", sources, re.MULTILINE)
    counts, unreadable = {}, {}

    for path in (shared_data / "marc").glob("*/*"):
        name = f"{path.parent.name}/{path.name}"
        results = outcomes(path)
        counts[name] = str(len(results))
        if failed := [n for n, result in enumerate(results, 1) if isinstance(result, RecordError)]:
            unreadable[name] = failed

    assert counts == dict(listed)
    assert unreadable == UNREADABLE


@pytest.mark.skipif(not shutil.which("yaz-marcdump"), reason="needs yaz")
@pytest.mark.parametrize(
    ("name", "differing"),
    [
        ("bib/jazz-1000", [487, 873, 874, 875]),  # a stray byte for an apostrophe, which we report and yaz does not
        ("bib/print-246", []),
        ("bib/uva-2000", [885, 1242]),  # half a ligature, which yaz makes whole
        ("derived/lc-names-100", [57]),  # yaz puts a mark on the & of a character reference
        ("scripts/brkrtest", []),
        ("scripts/hebrew-20", [18]),  # an undefined byte, which yaz drops without a word
        ("scripts/multiscript-8", [3, 4, 7]),  # Sierra's own codes, which yaz garbles
    ],
)
def test_marc8_agrees_with_yaz(shared_data, name, differing):
    path = shared_data / f"marc/{name}.marc8.mrc"
    command = ["yaz-marcdump", "-f", "marc8", "-t", "utf8", "-o", "marc", path]
    converted = subprocess.run(command, capture_output=True, check=True).stdout.split(b"\x1d")[:-1]
    theirs = [
        [(tag, marc8.decode_references(text)) for tag, text in stored.decode(data + b"\x1d").fields]
        for data in converted
    ]

    pairs = enumerate(zip(outcomes(path), theirs, strict=True), 1)

    assert [number for number, (ours, fields) in pairs if ours.record.fields != fields] == differing


def test_real_marc8_is_seldom_doubted_and_the_same_text_in_windows_1252_is_read_as_that(shared_data, file_of):
    def is_doubted(parsed):
        return any("encoding is uncertain" in message for message in parsed.repairs)

    files = [shared_data / f"marc/bib/{name}.marc8.mrc" for name in ("jazz-1000", "print-246", "uva-2000")]
    real = [parsed for path in files for parsed in outcomes(path) if not parsed.data.isascii()]
    composed = [[(tag, unicodedata.normalize("NFC", text)) for tag, text in each.record.fields] for each in real]
    western = [
        fields
        for fields in composed
        if all(text.encode("cp1252", "ignore").decode("cp1252") == text for _, text in fields)
    ]
    saved = [
        raw(*[(tag, text.replace("$", " ").encode("cp1252")) for tag, text in each], coding=b" ") for each in western
    ]
    read = outcomes(file_of(*saved))

    assert (len(real), sum(map(is_doubted, real))) == (1072, 19)
    assert (len(read), sum(map(is_doubted, read))) == (865, 865)
    assert [each.record.fields for each in read] == [
        [(tag, text.replace("$", " ")) for tag, text in fields] for fields in western
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("formats/same30.mrc", "formats/same30.xml"),
        ("formats/same30.mrc", "formats/same30.ndjson"),
        ("scripts/brkrtest.utf8.mrc", "scripts/brkrtest.marc8.mrc"),
        ("scripts/brkrtest.utf8.mrc", "formats/brkrtest.mrk"),
        ("authority/lc-names-100.mrc", "derived/lc-names-100.xml"),
        ("authority/lc-names-100.mrc", "derived/lc-names-100.crlf.mrc"),
    ],
)
def test_the_same_records_in_two_forms_read_alike(shared_data, one, other):
    assert composed(shared_data / "marc" / one) == composed(shared_data / "marc" / other)
