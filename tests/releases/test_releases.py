"""What users stored with any release opens whole in this one.

Each VERSION.zip is `kbapp backup` of that release's `serve --demo`, and VERSION.json is what contents.py read
from it then. Neither is ever made again. 0.2.0 also has the two-decisions files with one heading accepted, an undone
import, and a stream with pending changes.
"""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.kbapp.installation import Installation

# The models that a release's list names differently.
RENAMED = {
    "catalog.Heading": "catalog.AuthorityHeading",
    "imports.LogEntry": "edits.LogEntry",
    "imports.Draft": "edits.DryRunVersion",
}
# The rows that migrations work out for each backup.
ADDED = {
    "0.1.0": {"jobs.Job": 1, "jobs.Part": 1, "edits.Edit": 3, "holdingsiq.FetchedPackage": 1},
    "0.2.0": {
        "jobs.Job": 1,
        "jobs.Part": 1,
        "edits.Edit": 10,
        "edits.LogEntry": 1,
        "linking.Decision": 1,
        "holdingsiq.FetchedPackage": 1,
    },
}


def call(kbapp, function):
    result = kbapp.run("shell", "--no-imports", "-c", f"from tests.releases import contents; contents.{function}()")
    return json.loads(result.stdout)


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def test_a_released_backup_migrates_and_reads_whole(release, tmp_path):
    kbapp, expected = Installation(tmp_path), json.loads(release.read_text())
    rows = Counter({RENAMED.get(model, model): count for model, count in expected["rows"].items()})
    rows["feeds.ConsumerAhead"] = rows["changes.Stream"]  # A restore marks each.
    expected["rows"] = dict(rows + Counter(ADDED[release.stem]))

    kbapp.run("restore", release.with_suffix(".zip"))

    found = call(kbapp, "show")
    assert found.pop("rows") == expected.pop("rows")
    assert found == expected
    # Admins were numbered as cataloguers are now.
    roles = call(kbapp, "show_roles")
    assert (roles["admin"], "Cataloguer" in roles.values()) == ("Admin", False)


def test_released_jobs_can_be_undone_and_pending_changes_are_still_pending(tmp_path):
    kbapp = Installation(tmp_path)
    kbapp.run("restore", Path(__file__).with_name("0.2.0.zip"))
    pike, north, south = "100 1 $aPike, Ann,$d1930-", "$aNorth Quay", "710 2 $aSouth Quay Trust."

    assert call(kbapp, "undo_the_last_two") == {
        "pending": {"Discovery index": 4, "Weekly list for subject librarians": 2},
        "correct_headings": {
            "counts": {"restored": 1},
            "bib": [f"{pike}2020,$eauthor.", f"710 2 {north} Trust.", south],
            "links": ["Linked", "Changed type", "Changed type"],
        },
        "import_marc": {
            "counts": {"restored": 4},
            "bib": [f"{pike}$eauthor.", f"710 2 {north} Trust.", south],
            "links": ["Linked"] * 3,
        },
    }
