import os

import pytest

from jobs import output_folder
from jobs.submit import submit
from tests.jobs.sample import Sample

DATED = "2027_01_02_03_04_05_titles"


@pytest.fixture
def export(work, tmp_path):
    """Runs a job whose file lists this many rows, and copies it."""

    def run(name, rows):
        job = work(submit(Sample, {"name": name, "rows": rows}, None))
        output_folder.copy(job, tmp_path)
        return job

    return run


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def as_an_earlier_commands(path):
    os.utime(path, (0, 0))


@pytest.mark.parametrize("at_once", [True, False])
def test_two_exports_of_one_second_are_both_kept(export, tmp_path, at_once):
    export(f"{DATED}.csv", 1)
    if not at_once:
        as_an_earlier_commands(tmp_path / f"{DATED}.csv")

    second = export(f"{DATED}.csv", 2)

    assert contents(tmp_path) == {f"{DATED}.csv": "0", f"{DATED}_job_{second.pk}.csv": "0 1"}


def test_a_fixed_name_is_renewed_by_a_later_command_but_not_by_a_simultaneous_one(export, tmp_path):
    export("manifest.json", 1)
    as_an_earlier_commands(tmp_path / "manifest.json")

    export("manifest.json", 2)
    third = export("manifest.json", 3)

    assert contents(tmp_path) == {"manifest.json": "0 1", f"job_{third.pk}/manifest.json": "0 1 2"}


def test_a_job_that_is_copied_again_leaves_one_file(export, tmp_path):
    job = export(f"{DATED}.csv", 1)
    as_an_earlier_commands(tmp_path / f"{DATED}.csv")

    assert output_folder.copy(job, tmp_path) == [*tmp_path.iterdir()] == [tmp_path / f"{DATED}.csv"]
