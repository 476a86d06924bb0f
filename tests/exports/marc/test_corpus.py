"""Real files imported and exported again, read back by pymarc and yaz-marcdump."""

import io
import shutil
import subprocess

import pymarc
import pytest

from catalog.marc.reading import RecordError, frames, parse
from catalog.marc.stored import is_oversize, remove_identifiers
from catalog.store.preparation import record_type_of
from tests.catalog.marc.samples import outcomes
from tests.catalog.records import create
from tests.exports.marc.support import record_files, submitted


def fields_of(record):
    return [str(field) for field in record.fields if (field.tag, field.indicators) != ("999", ("f", "f"))]


@pytest.mark.skipif(not shutil.which("yaz-marcdump"), reason="needs yaz")
def test_every_record_goes_out_as_it_came_in(shared_data, work, tmp_path, caplog):
    came = []
    for path in sorted((shared_data / "marc").glob("*/*")):
        for frame, parsed in zip(frames(path), outcomes(path), strict=True):
            if not isinstance(parsed, RecordError) and record_type_of(parsed.record):
                came.append((frame, parsed))
    create(*[parsed.record for _, parsed in came])

    files = record_files(work(submitted(include_deleted=True)))

    (tmp_path / "out.mrc").write_bytes(files[".mrc"])
    (tmp_path / "out.xml").write_bytes(files["-oversize.xml"])
    went = [parse(frame).data for name in ("out.mrc", "out.xml") for frame in frames(tmp_path / name)]
    came.sort(key=lambda pair: is_oversize(pair[1].data))
    assert [remove_identifiers(data) for data in went] == [remove_identifiers(parsed.data) for _, parsed in came]
    for options in (["out.mrc"], ["-i", "marcxml", "out.xml"]):
        yaz = subprocess.run(["yaz-marcdump", "-n", *options], cwd=tmp_path, capture_output=True, check=True)
        assert (yaz.stdout, yaz.stderr) == (b"", b"")
    # pymarc also reads originals that needed no work, so that our reader is not its own judge.
    for (frame, parsed), record in zip(came, pymarc.MARCReader(io.BytesIO(files[".mrc"])), strict=False):
        assert record is not None
        if frame.position <= 100 and frame.data == parsed.data:
            assert fields_of(record) == fields_of(pymarc.Record(frame.data))
    assert [entry for entry in caplog.records if entry.name.startswith("pymarc")] == []
