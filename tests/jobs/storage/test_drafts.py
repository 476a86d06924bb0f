import hashlib
import io
import zipfile

from jobs.storage import drafts


def test_a_file_written_in_order_is_hashed_on_the_way(tmp_path, monkeypatch):
    monkeypatch.setattr(drafts, "WRITE_BACK_BYTES", 100)
    lines = [b"%d\n" % number for number in range(1000)]
    draft = drafts.Draft(tmp_path / "file")

    with io.BufferedRandom(draft, 64) as out:
        out.writelines(lines)

    assert (tmp_path / "file").read_bytes() == b"".join(lines)
    assert draft.sha256() == hashlib.sha256(b"".join(lines)).hexdigest()


def test_a_file_that_was_gone_over_again_or_cut_has_no_hash(tmp_path):
    with drafts.Draft(tmp_path / "zip") as zipped, zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("name", "text")
    with drafts.Draft(tmp_path / "cut") as cut:
        cut.write(b"abc")
        cut.truncate(1)

    assert (zipped.sha256(), cut.sha256()) == ("", "")
