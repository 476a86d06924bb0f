from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.exports.eholdings.support import table, wiley


def test_export_package_copies_its_files_and_prints_json(kbapp, tmp_path):
    wiley()

    result = kbapp("export_package", "Wiley Online Library", "--output", tmp_path, "--json")

    assert (result.returncode, result.json["total"], result.json["counts"]) == (0, 3, {"exported": 3})
    details, titles = (table(Path(name).read_bytes()) for name in result.json["files"])
    assert [len(row) for row in details] == [17, 17]
    assert [len(row) for row in titles] == [33] * 4


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["Nature"], 1, "No package has the name"),
        (["Wiley Online Library", "--all-packages"], 2, "not both"),
        ([], 2, "at least one package"),
        (["Wiley Online Library", "--title-fields", "url,colour"], 2, "colour"),
    ],
)
def test_mistakes_are_named(db, tmp_path, arguments, status, words):
    wiley()

    with pytest.raises(CommandError, match=words) as raised:
        call_command("export_package", *arguments, "--output", tmp_path)

    assert raised.value.returncode == status
