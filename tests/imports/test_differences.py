import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.marc import stored
from imports import differences
from imports.descriptions import Description, look_alike
from imports.differences import OTHER_AUTHOR, OTHER_EDITION, OTHER_PART, OTHER_TITLE, Trust
from tests.catalog.records import bib

OWN, SHARED, BARE = Trust.OWN, Trust.SHARED, Trust.BARE
AMBER, BIRCH = "100 1 $aAmber, Ann.", "100 1 $aBirch, Bo."
LINK, PAPER = "856 40$uhttps://a.example/1", "300   $a200 pages ;$c24 cm"
OTHER_FORM = "That number is on {record} in another form"


def fixed(year="2020", form=" "):
    return f"008 200101s{year}    xxu     {form}     000 0 eng d"


def title(text):
    return f"245 10$a{text}"


LOCKS = title("Canal locks.")


@pytest.mark.parametrize(
    ("trust", "old", "new", "reason"),
    [
        (OWN, [fixed(), LOCKS], [fixed(form="o"), LOCKS, LINK], OTHER_FORM),
        (OWN, [fixed(), LOCKS, PAPER], [fixed(), LOCKS, "300   $a1 online resource"], OTHER_FORM),
        (SHARED, [fixed(), LOCKS, PAPER], [fixed(form="b"), LOCKS], OTHER_FORM),
        (OWN, [fixed(), LOCKS, PAPER, LINK], [fixed(form="o"), LOCKS, LINK], ""),
        (OWN, [fixed(), LOCKS, "856 40$uhttps://a.example/0"], [fixed(form="o"), LOCKS, LINK], ""),
        (SHARED, [fixed(), LOCKS, PAPER], ["007 cr", fixed(), LOCKS, PAPER, LINK], ""),
        (OWN, [title("Dredging.$nVolume 1")], [title("Dredging.$nVolume 2")], OTHER_PART),
        (OWN, [title("Dredging, vol. I")], [title("Dredging, vol. II")], OTHER_PART),
        (OWN, [title("Dredging.$pRivers")], [title("Dredging.$pPorts")], OTHER_PART),
        (OWN, [title("Dredging, v. II")], [title("Dredging.$nVolume two,$pPorts")], ""),
        (OWN, [title("Dredging")], [title("Dredging.$nVolume 1")], ""),
        (SHARED, ["001 1", title("Dredging")], ["001 2", title("Dredging.$nVolume 1")], OTHER_PART),
        (SHARED, [title("Annual report 2019")], [title("Annual report 2020")], OTHER_PART),
        (SHARED, [LOCKS, "856 40$3Vol. 1$ua"], [LOCKS, "856 40$3Vol. 2$ub"], OTHER_PART),
        (OWN, [fixed(), LOCKS, "250   $aFirst ed."], [fixed("2024"), LOCKS, "250   $a2nd ed."], OTHER_EDITION),
        (OWN, [fixed(), LOCKS, "300   $apages cm"], [fixed("2021"), LOCKS, "250   $a1st ed.", PAPER], ""),
        (OWN, [AMBER, title("Birds of Norway")], [BIRCH, title("Birds of Spain")], OTHER_TITLE),
        (OWN, [title("A history of Norway")], [title("The history of jazz")], OTHER_TITLE),
        (OWN, [AMBER, LOCKS], ["100 1 $aAmber, A. B.,$d1950-", title("Water stairs")], ""),
        (OWN, [LOCKS], [title("Water stairs"), "246 1 $aCanal locks"], ""),
        (OWN, [LOCKS, "020   $a0306406152"], [title("Water stairs"), "020   $a9780306406157"], ""),
        (OWN, [AMBER, LOCKS], [BIRCH, LOCKS], ""),
        (SHARED, ["001 1", "003 V", AMBER, LOCKS], ["001 2", "003 V", AMBER, title("Water stairs")], OTHER_TITLE),
        (
            SHARED,
            ["001 1", "003 V", LOCKS, "020   $a0306406152"],
            ["001 2", "003 V", LOCKS, "020   $a080442957X"],
            OTHER_EDITION,
        ),
        (SHARED, ["001 1", "003 V", AMBER, LOCKS], ["001 2", "003 V", AMBER, LOCKS], ""),
        (BARE, [AMBER, title("Poems")], [BIRCH, title("Poems")], OTHER_AUTHOR),
        (BARE, [AMBER, LOCKS], [AMBER, title("Water stairs")], OTHER_TITLE),
        (BARE, [LOCKS], [AMBER, title("Canal locks :$ba survey")], ""),
        (BARE, [LOCKS], [], OTHER_TITLE),
        (OWN, [AMBER, LOCKS], [], ""),
    ],
)
def test_what_tells_two_bibs_apart_whichever_came_first(trust, old, new, reason):
    pair = Description(bib(*new)), Description(bib(*old))
    assert [differences.between(*pair[::order], trust).partition(": ")[0] for order in (1, -1)] == [reason] * 2


def test_a_stub_delete_is_not_taken_for_print():
    online = Description(bib(fixed(form="o"), LOCKS, LINK))
    assert differences.between(Description(bib(fixed(), LOCKS), is_stub=True), online, OWN) == ""


LINES = [fixed(), fixed("2024", "o"), "008 short", AMBER, BIRCH, "100 1 ", PAPER, LINK, "856 ", "250   $a2nd ed."]
LINES += ["300   $a1 online resource", "490 1 $aLocks ;$v2", "035   $a(V)1", "035   $a(V)2", "020   $a0306406152"]
RECORDS = st.lists(st.sampled_from(LINES), unique_by=lambda line: line[:3]).map(lambda lines: sorted([*lines, LOCKS]))


@given(RECORDS, st.sampled_from(Trust))
def test_a_further_note_never_makes_another_bib(lines, trust):
    assert differences.between(Description(bib(*lines, "500   $aNew.")), Description(bib(*lines)), trust) == ""


@given(RECORDS, RECORDS)
def test_the_quick_answer_does_not_pass_another_author_or_an_online_form(first, second):
    if look_alike(stored.encode(bib(*first)), stored.encode(bib(*second))):
        new, old = Description(bib(*first)), Description(bib(*second))
        assert (new.main_names, new.carrier == "online") == (old.main_names, old.carrier == "online")
