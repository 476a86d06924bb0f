import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import isbn as judge

from catalog import keys
from catalog.folding import fold
from catalog.keys import AUTHORITY, BIB, KeySpec
from catalog.normalisers import NORMALISERS, isbn
from tests.catalog.records import bib


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("exact", " Dvor\u030ca\u0301k ", "Dvořák"),
        ("alphanumerics", "N  79-021_164 é", "n79021164é"),
        ("numerics", "sh 85-012345", "85012345"),
        ("lccn", "n78-89035", "n78089035"),
        ("lccn", "n 78890351 ", "n78890351"),
        ("lccn", "85-2 ", "85000002"),
        ("lccn", " 79139101 /AC/r932", "79139101"),
        ("oclc", "(OCoLC)ocm00064758", "(ocolc)64758"),
        ("oclc", "(OCoLC) 64.758", "(ocolc)64758"),
        ("oclc", "on1234567890", "(ocolc)1234567890"),
        ("oclc", "(OCoLC)oca05243342", "(ocolc)oca5243342"),
        ("oclc", "(OCoLC)fst00064758", "(ocolc)fst64758"),
        ("oclc", "64758", ""),
        ("oclc", "(DLC)64758", ""),
        ("oclc", "(OCoLC)00000", ""),
        ("system_number", "(OCoLC)ocm00064758", "(ocolc)64758"),
        ("system_number", "(DE-588) 118540238", "(de-588)118540238"),
        ("isbn", "0-8044-2957-x (pbk.)", "9780804429573"),
        ("isbn", "978 0 8044 2957 3", "9780804429573"),
        ("isbn", "0804429571", "0804429571"),
        ("isbn", "(pbk.) 12.95", ""),
        ("issn", "1050-124x (Print)", "1050124X"),
        ("issn", "9780804429573", ""),
        ("naco", "1 \x1faKu, Ch'ün,\x1fd1950-", "ku, chun\x1f1950"),
        ("naco", "\x98The \x9cÆsop [sic] Łódź, a, b", "aesop sic lodz, a b"),
        ("naco", "C++ & C# in B♭ ٣", "c++ & c# in b♭ 3"),
    ],
)
def test_normalisers(name, value, expected):
    assert NORMALISERS[name].apply(value) == expected


@given(st.integers(0, 10**9 - 1).map("{:09}".format))
def test_both_forms_of_an_isbn_agree_with_stdnum(stem):
    [ten] = [stem + check for check in "0123456789X" if judge.is_valid(stem + check)]
    assert isbn(ten) == isbn(judge.to_isbn13(ten)) == judge.to_isbn13(ten)


@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("éŘñ한ガאָ ,-")))
def test_folding_is_blind_to_unicode_form(text):
    assert fold(unicodedata.normalize("NFC", text)).split() == fold(unicodedata.normalize("NFD", text)).split()


RECORD = bib(
    "001 42 ",
    "003 DLC",
    "035   $a(OCoLC)1$z(OCoLC)2",
    "035 9 $a(Local)3$a(OCoLC)ocm01",
    "100 1 $aAusten, Jane,$d1775-1817,$eauthor.$0n1",
)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (keys.CONTROL_NUMBER, ["42"]),
        (keys.AGENCY_NUMBER, ["(DLC)42"]),
        (keys.OCLC_NUMBER, ["(ocolc)1"]),
        (keys.LCCN, []),
        (KeySpec("035", "az", ind1=" "), ["(OCoLC)1", "(OCoLC)2"]),
        (KeySpec("035", "a", ind1="9", ind2="1"), []),
        (KeySpec("035", "a", qualifier="begins", qualifier_text="(Local)", normaliser="numerics"), ["3"]),
        (KeySpec("035", "a", qualifier="ends", qualifier_text="01"), ["(OCoLC)ocm01"]),
        (KeySpec("001", qualifier="contains", qualifier_text="7"), []),
        (KeySpec("100"), ["Austen, Jane, 1775-1817, author."]),
        (KeySpec("100", "ad", normaliser="naco"), ["austen, jane\x1f1775 1817"]),
        (
            KeySpec("100", "ad", qualifier="begins", qualifier_text="Austen", normaliser="naco"),
            ["austen, jane\x1f1775 1817"],
        ),
    ],
)
def test_the_values_of_a_spec(spec, expected):
    assert spec.values(RECORD) == expected


def test_a_control_number_without_its_agency_is_no_agency_number():
    assert keys.AGENCY_NUMBER.values(bib("001 42")) == []


def test_stored_keys_keep_their_form_from_release_to_release():
    assert [keys.LCCN.key(AUTHORITY, "n1"), keys.LCCN.key(BIB, "n1")] == ["aCaAbY4n1", "bCaAbY4n1"]


def test_a_misspelt_spec_is_refused_at_once():
    with pytest.raises(ValueError, match="no normaliser named 'lcn'"):
        KeySpec("010", "a", normaliser="lcn")
