import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from pymarc import Record as PymarcRecord

from catalog.edits.rules import Rule, compiled, shorthand
from catalog.edits.rules.spec import ACTIONS
from catalog.marc import stored
from catalog.marc.errors import RecordError
from catalog.marc.repairs import repair
from catalog.marc.suppression import MARK, with_suppression
from tests.catalog.records import bib, lines_of

FIXED = "008 " + "270101s2027    xx " + " " * 17 + "eng d"
LINKS = ["856 40$uhttp://a.org/1$zOpen", "856 41$uhttp://b.org/2"]


def rule(action, field, **parts):
    return Rule(action=action, field=field, **parts)


@pytest.mark.parametrize(
    ("given_rule", "before", "after"),
    [
        (rule("replace", "856 40$u", find="http:", text="https:"), LINKS, ["856 40$uhttps://a.org/1$zOpen", LINKS[1]]),
        (rule("replace", "856", find="Open"), LINKS, ["856 40$uhttp://a.org/1", LINKS[1]]),
        (rule("replace", "5XX", find="Café", text="Thé"), ["500   $aCafe\u0301"], ["500   $aThe\u0301"]),
        (rule("replace", "5XX", find="Cafe", text="Tea"), ["500   $aCafe\u0301"], ["500   $aCafe\u0301"]),
        (rule("replace_regex", "001", find=r"^(\D+)(\d+)", text=r"$2-\1"), ["001 ébk42"], ["001 42-ébk"]),
        (rule("replace_regex", "500$a", find=".*", text="{dollar}5"), ["500   $aOld"], ["500   $a$5"]),
        (rule("replace_regex", "500$a", find="$", text="."), ["500   $aÉté"], ["500   $aÉté."]),
        (rule("replace_regex", "500$a", find="^", text="A "), ["500   $anote"], ["500   $aA note"]),
        (
            rule("prefix", "856$u", text="p/", when='856$u contains "b.org"'),
            LINKS,
            [LINKS[0], "856 41$up/http://b.org/2"],
        ),
        (rule("add", "506 1#", text="Members", when="856 exists"), LINKS, ["506 1 $aMembers", *LINKS]),
        (rule("add", "506", text="Members", when="not 856 exists"), LINKS, LINKS),
        (
            rule("remove", "590$a", find="Gift"),
            ["590   $6880-01$aGift", "590   $6880-02$aSold", "880   $6590-01/(N$aДар", "880   $6590-02/(N$aПродано"],
            ["590   $6880-02$aSold", "880   $6590-02/(N$aПродано"],
        ),
        (rule("add", "003", text="New"), ["003 Old"], ["003 New"]),
        (rule("add_subfield", "856$z", text="Open"), LINKS, [LINKS[0], LINKS[1] + "$zOpen"]),
        (rule("remove", "856$u", find="*A.ORG*"), LINKS, LINKS[1:]),
        (rule("remove", "8XX", when='856$z = "open"'), ["001 1", *LINKS], ["001 1"]),
        (rule("remove_subfield", "856$u"), LINKS, ["856 40$zOpen"]),
        (rule("copy", "001", to="035$a"), ["001 42"], ["001 42", "035   $a42"]),
        (rule("copy", "008/35-37", to="041 0#$a"), [FIXED], [FIXED, "041 0 $aeng"]),
        (rule("copy", "490", to="830 #0"), ["490 1 $aS$v1"], ["490 1 $aS$v1", "830  0$aS$v1"]),
        (rule("move", "020$z", to="020$a"), ["020   $z1$qpbk"], ["020   $a1$qpbk"]),
        (rule("move", "856$z", to="590$a"), LINKS, ["590   $aOpen", "856 40$uhttp://a.org/1", LINKS[1]]),
        (rule("copy", "001", to="010$a"), ["001 42", "010   $a1"], ["001 42", "010   $a42"]),
        (rule("prefix", "020$c", text="{dollar}"), ["020   $c5"], ["020   $c$5"]),
        (rule("move", "650", to="690"), ["650  4$aCats"], ["690  4$aCats"]),
        (rule("set", "856 ind2", text="#"), LINKS[1:], ["856 4 $uhttp://b.org/2"]),
        (rule("set", "008/35-37", text="ger"), [FIXED], [FIXED.replace("eng", "ger")]),
        (Rule(**shorthand.adding(r"=590  \1$aGift$5X")), ["001 1"], ["001 1", "590  1$aGift$5X"]),
        (Rule(**shorthand.removing("856$z")), LINKS[:1], ["856 40$uhttp://a.org/1"]),
    ],
    ids=lambda value: str(value) if isinstance(value, Rule) else "",
)
def test_what_a_rule_does(given_rule, before, after):
    assert lines_of(compiled((given_rule,))(bib(*before))) == after


@pytest.mark.parametrize(
    ("action", "field", "parts", "message"),
    [
        ("set", "LDR/09", {"text": "a"}, "Only positions 05 to 08"),
        ("set", "008/35-37", {"text": "de"}, "one plain character for each"),
        ("replace_regex", "500", {"find": "(a"}, "not valid"),
        ("replace_regex", "500", {"find": "(a)", "text": "$2"}, "no group 2"),
        ("add", "999 ff", {"text": "$i1"}, "999 ff"),
        ("prefix", "856", {"text": "p"}, "Name the subfield"),
        ("copy", "001", {"to": "035"}, r"as in 035\$a"),
        ("remove", "590", {"when": "590 contains"}, "condition cannot be read"),
    ],
)
def test_a_mistake_is_named_when_the_rule_is_made(action, field, parts, message):
    with pytest.raises(ValidationError, match=message):
        rule(action, field, **parts)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([rule("remove", "2XX")], "without a title"),
        ([rule("set", "LDR/06", text="z")], "cannot be “z” in a bib"),
        ([rule("replace", "008", find="eng", text="english")], "must have 40 characters"),
        ([rule("move", "700", to="100")], "2 fields would go to 100"),
        ([rule("copy", "008/35-37", to="245$b")], "would replace the whole 245"),
        ([rule("replace", "245", find="a", text="a" * 2000)] * 100, "far longer"),
    ],
)
def test_a_record_that_rules_would_spoil_fails_with_the_reason(rules, message):
    with pytest.raises(RecordError, match=message):
        compiled(tuple(rules))(bib(FIXED, "245 10$aEmma", "700 1 $aOne", "700 1 $aTwo"))


def test_a_pattern_that_would_backtrack_for_ever_ends_at_once():
    record, start = bib("500   $a" + "a" * 9000 + "!"), time.process_time()
    assert compiled((rule("replace_regex", "500", find="^(a+)+$"),))(record) is record
    assert time.process_time() - start < 1


TEXT = st.text("aé1 $\\#(.*)^{\x1e\x1f\n", max_size=4) | st.sampled_from(["a", "1", "z", ".*", "$aa$5b", "ger"])
FIELDS = ["XXX", "0XX", "001", "008", "245", "5XX", "100", "999", "999 ff"]
SUBFIELDS = ["XXX$a", "245$a", "500$a", "500$b", "999$i", "999 ff$i", "999 fs$a"]
POSITIONS = ["008/06", "001/05", "LDR/05", "LDR/06", "500 ind1", "XXX ind2"]
PLACES = st.sampled_from(FIELDS + SUBFIELDS + POSITIONS)
PARTS = {"field": PLACES, "find": TEXT, "text": TEXT, "to": PLACES}
SETTING = {"field": st.sampled_from(POSITIONS), "text": st.sampled_from("dfz#é\x1f")}


@st.composite
def rule_lists(draw):
    rules = []
    for action in draw(st.lists(st.sampled_from(list(ACTIONS)), min_size=3, max_size=8)):
        parts = {
            name: draw((SETTING if action == "set" else PARTS)[name]) for name in ("field", *ACTIONS[action].parts)
        }
        with suppress(ValidationError):
            rules.append(Rule(action=action, when=draw(st.sampled_from(["", "", "500$a = a"])), **parts))
    return tuple(rules)


@settings(max_examples=300, derandomize=True)
@given(rule_lists())
def test_rules_never_yield_an_invalid_record(rules):
    lines = ["001 a1", FIXED, "100 1 $aa", "245 10$aa é$b1", "500   $aa", "500 1 $bé$aa.", "999 f $ia"]
    old = with_suppression(bib(*lines, "999 ff$i1"), True)
    try:
        new = compiled(rules)(old)
    except RecordError:
        return
    data, repairs = stored.encode(new), []
    assert (repair(new, repairs, undo_double_encoding=False), repairs) == (new, [])
    assert PymarcRecord(data).as_marc() == data
    assert all(content[3:] for tag, content in new.fields if tag > "009")
    assert (new.leader[6] != "z", bool(new.first("245")), len(new.first("008") or FIXED[4:])) == (True, True, 40)
    assert [each for each in new.fields if each == MARK or stored.is_identifiers(each)] == old.fields[-2:]
