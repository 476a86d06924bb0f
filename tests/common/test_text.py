import unicodedata

import pytest

from common.tags import breakable
from common.text import file_name_part, file_name_words, fold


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


def test_a_file_name_with_no_pattern_keeps_its_word_breaks():
    assert file_name_words(" Taylor & Francis: Women’s studies/2027 ") == "Taylor-Francis-Womens-studies-2027"


def test_long_file_names_wrap_between_words_and_stay_text():
    assert breakable("<WileyOnlineLibrary_kbart.txt> into HoldingsIQ") == (
        "&lt;Wiley<wbr>Online<wbr>Library_<wbr>kbart.txt&gt; into HoldingsIQ"
    )
