"""What users stored with any release opens whole in this one.

Each VERSION.zip is `kbapp backup` of that release's `serve --demo`, and VERSION.json is what contents.py read
from it then. Neither is ever made again. 0.2.0 also has the two-decisions files with one heading accepted, an undone
import, and a stream with pending changes.
"""

import json
from pathlib import Path

import pytest

from tests.kbapp.installation import Installation

READ = ("shell", "--no-imports", "-c", "from tests.releases.contents import show; show()")


@pytest.mark.parametrize("expected", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def test_a_released_backup_migrates_and_reads_whole(expected, tmp_path):
    kbapp = Installation(tmp_path)

    kbapp.run("restore", expected.with_suffix(".zip"))

    assert json.loads(kbapp.run(*READ).stdout) == json.loads(expected.read_text())
