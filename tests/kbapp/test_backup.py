import zipfile

import pytest

from jobs.models import Job
from tests.kbapp.installation import EXPORT, EXPORTED, TITLES, Installation


@pytest.fixture
def backup(kbapp, tmp_path):
    (tmp_path / "titles.txt").write_text(TITLES)
    kbapp("load_kbart", tmp_path / "titles.txt", "--provider", "Press", "--package", "Journals", check=True)
    kbapp(*EXPORT, "--output", tmp_path / "first", check=True)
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
    assert "already a database here" in restored.run("restore", backup, check=False).stderr

    cut = tmp_path / "cut.zip"
    cut.write_bytes(backup.read_bytes()[:-200])
    with zipfile.ZipFile(newer := tmp_path / "newer.zip", "w") as archive:
        archive.writestr("kbapp-backup.json", '{"migrations": [["jobs", "9999_later"]]}')
    untouched = Installation(tmp_path / "untouched")
    assert "cut short" in untouched.run("restore", cut, check=False).stderr
    assert "newer kbapp" in untouched.run("restore", newer, check=False).stderr
    assert not (untouched.home / "postgres").exists()
