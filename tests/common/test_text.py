import unicodedata

import pytest

from common.text import file_name_part, fold


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_folding_ignores_case_accents_and_form(form):
    assert (
        fold(unicodedata.normalize(form, "Dvořák, Łódź: Œuvres d’Ærø, Straße 東京"))
        == "dvorak, lodz: oeuvres d'aero, strasse 東京"
    )


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("Wiley Online Library", "WileyOnlineLibrary"),
        ('../"a"\r\n\0=b', "ab"),
        ("???", "untitled"),
        ("東" * 99, "東" * 40),
    ],
)
def test_a_name_is_made_safe_for_a_file(name, safe):
    assert file_name_part(name) == safe
