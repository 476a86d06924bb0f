import json
import zipfile

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from exports.feeds import restores
from exports.oai import overview
from jobs import storage, uploads
from jobs.models import Job
from tests.exports.oai.support import make_feed
from tests.kbapp.installation import EXPORT, EXPORTED, TITLES, Installation


@pytest.fixture
def backup(kbapp, tmp_path):
    (tmp_path / "titles.txt").write_text(TITLES)
    kbapp("load_kbart", tmp_path / "titles.txt", "--provider", "Press", "--package", "Journals", check=True)
    kbapp(*EXPORT, "--output", tmp_path / "first", check=True)
    kbapp("create_stream", "Index", "--items", "holdings", check=True)
    make_feed("Union")
    kbapp("backup", tmp_path / "backup.zip", check=True)
    return tmp_path / "backup.zip"


def test_a_backup_restores_data_files_and_key_into_an_empty_folder_only(backup, tmp_path, settings, client_for, admin):
    assert backup.stat().st_mode & 0o777 == 0o600
    assert str(backup) in client_for(admin).get("/status/").text
    restored = Installation(tmp_path / "restored")

    restored.run("restore", backup)

    [file] = Job.objects.latest("pk").downloads
    assert (restored.home / "files" / file.key).read_bytes() == EXPORTED
    assert (restored.home / "secret.key").read_text() == settings.SECRET_KEY
    assert restored.exported_titles(tmp_path / "again") == [EXPORTED]
    ahead = [("Index", restores.AHEAD), ("Union", overview.RESTORED)]
    listed = json.loads(restored.run("list_consumers", "--json").stdout)
    assert [(each["name"], each["problem"]) for each in listed] == ahead
    assert "already a database here" in restored.run("restore", backup, check=False).stderr

    cut = tmp_path / "cut.zip"
    cut.write_bytes(backup.read_bytes()[:-200])
    with zipfile.ZipFile(newer := tmp_path / "newer.zip", "w") as archive:
        archive.writestr("kbapp-backup.json", '{"migrations": [["jobs", "9999_later"]]}')
    untouched = Installation(tmp_path / "untouched")
    assert "cut short" in untouched.run("restore", cut, check=False).stderr
    assert "newer kbapp" in untouched.run("restore", newer, check=False).stderr
    assert not (untouched.home / "postgres").exists()


def test_two_backups_to_one_name_keep_apart_and_a_killed_ones_part_is_removed(db, tmp_path, monkeypatch):
    upload, target = uploads.store(ContentFile(b"titles", "list.txt"), None), tmp_path / "nightly.zip"
    (tmp_path / ".nightly.zip.killed.part").write_text("half")

    def run_another_and_then_fail(key):
        monkeypatch.undo()
        call_command("backup", target)
        assert len([*tmp_path.glob(".*.part")]) == 1
        yield b"\0" * 100_000
        raise OSError("The disk is full.")

    monkeypatch.setattr(storage.backend(), "chunks", run_another_and_then_fail)
    with pytest.raises(CommandError, match="No backup was made: The disk is full"):
        call_command("backup", target)

    with zipfile.ZipFile(target) as archive:
        assert (archive.testzip(), archive.read(f"files/{upload.key}")) == (None, b"titles")
    assert [*tmp_path.iterdir()] == [target]


def test_a_good_backup_is_not_replaced_by_another_installations_or_an_incomplete_one(db, tmp_path, settings):
    upload, target = uploads.store(ContentFile(b"titles", "list.txt"), None), tmp_path / "nightly.zip"
    call_command("backup", target)
    good = target.read_bytes()

    storage.remove(upload.key)
    with pytest.raises(CommandError, match=r"nightly-incomplete\.zip is incomplete\. Storage has lost 1 of") as refusal:
        call_command("backup", target)
    settings.SECRET_KEY = "another installation's"
    with pytest.raises(CommandError, match="is a backup of another installation"):
        call_command("backup", target)

    assert (refusal.value.returncode, target.read_bytes()) == (3, good)
    assert "database.dump" in zipfile.ZipFile(tmp_path / "nightly-incomplete.zip").namelist()
