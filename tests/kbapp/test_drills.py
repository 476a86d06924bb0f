"""A quick subset of `kbapp drill`, with the faults that tests/jobs/test_recovery.py does not bring about."""

from tests.kbapp.installation import Installation


def test_jobs_survive_a_total_kill_and_broken_storage(tmp_path):
    drills = ["--work", "import", "marc-export", "--fault", "kill-everything", "break-storage"]

    result = Installation(tmp_path).run("drill", *drills, check=False)

    assert result.stdout.endswith("4 of 4 drills passed.\n"), result.stdout + result.stderr
    assert not (tmp_path / "postgres").exists()
