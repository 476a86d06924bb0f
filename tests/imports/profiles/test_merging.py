import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from catalog.marc.record import BIB_LEADER, Record
from imports.profiles.merging import edit, is_older, merge, protector
from imports.profiles.specs import ActionSpec, JobSpec, MatchSpec
from imports.profiles.stock import DEFAULT, STOCK


def record(*lines):
    return Record(BIB_LEADER, [(line[:3], line[4:].replace("$", "\x1f")) for line in lines])


def action(**parts):
    return ActionSpec(name="Test", **parts)


def test_protected_fields_survive_and_a_protected_title_keeps_the_incoming_one_out():
    stored = record(
        "100 1 $aOurs",
        "245 10$aOur title",
        "500   $aOld note",
        "500   $aSigned.$5xyz.",
        "590   $aGift",
    )
    incoming = record("110 2 $aTheirs", "245 10$aTheir title", "590   $aVendor", "650  0$aCats")
    protections = [
        {"tag": "59x"},
        {"tag": "*", "code": "5", "value": "XYZ"},
        {"tag": "245"},
        {"tag": "100"},
    ]
    assert merge(stored, incoming, action(protections=protections)) == record(
        "100 1 $aOurs",
        "245 10$aOur title",
        "500   $aSigned.$5xyz.",
        "590   $aVendor",
        "590   $aGift",
        "650  0$aCats",
    )


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ({"tag": "856", "ind1": "4", "ind2": "#"}, False),
        ({"tag": "856", "ind1": "4", "ind2": "0"}, True),
        ({"tag": "856", "code": "z"}, False),
        ({"tag": "856", "code": "u", "value": "jstor"}, False),
        ({"tag": "856", "code": "u", "value": "*JSTOR*"}, True),
        ({"tag": "8XX", "value": "*/?id=[1]"}, True),
        ({"tag": "8XX", "value": "*/?id=1"}, False),
    ],
)
def test_patterns(pattern, expected):
    is_protected = protector(action(protections=[pattern]))
    assert is_protected("856", "40\x1fuhttps://jstor.org/?id=[1]") is expected


def test_only_listed_fields_change_and_those_not_sent_stay():
    stored = record("245 10$aOld", "520   $aSummary", "856 40$uhttp://a", "856 40$uhttp://b")
    incoming = record("245 10$aNew", "650  0$aCats", "856 40$uhttp://c")
    listed = action(only_fields=[{"tag": "856"}, {"tag": "520"}, {"tag": "6XX"}])
    assert merge(stored, incoming, listed) == record(
        "245 10$aOld", "520   $aSummary", "650  0$aCats", "856 40$uhttp://c"
    )


def test_a_listed_subfield_is_replaced_where_it_stands():
    stored = record("856 40$3v. 1$uhttp://old$zCampus only")
    incoming = record("856 40$uhttp://new$zBuy now")
    assert merge(stored, incoming, action(only_fields=[{"tag": "856", "code": "u"}])) == record(
        "856 40$3v. 1$uhttp://new$zCampus only"
    )


EDITS = action(
    rules=[
        {"action": "remove", "field": "9XX"},
        {"action": "prefix", "field": "856$u", "text": "https://proxy/?url="},
        {"action": "add", "field": "590", "text": "Bought for {dollar}5 $5 XYZ"},
    ],
)


def test_edits_remove_prefix_and_add_but_spare_our_identifiers():
    incoming = record("245 10$aT", "856 40$uhttp://a", "938   $aVendor", "999 ff$i1")
    expected = record("245 10$aT", "856 40$uhttps://proxy/?url=http://a", "999 ff$i1")
    expected.fields.insert(1, ("590", "  \x1faBought for $5\x1f5XYZ"))
    assert edit(incoming, EDITS) == expected


@pytest.mark.parametrize(
    ("incoming", "expected"),
    [("20200101120000.0", True), ("20200101120000.5", False), ("20200101", False), ("soon", False)],
)
def test_older_by_005(incoming, expected):
    assert is_older(record(f"005 {incoming}"), record("005 20200101120000.5")) is expected


def on(**source):
    return {"name": "M", "criteria": [{"comparisons": [{"incoming": source, "existing": source}]}]}


@pytest.mark.parametrize(
    ("spec", "data", "message"),
    [
        (ActionSpec, {"name": "A", "rules": [{"action": "remove", "field": "XXX"}]}, "would empty every record"),
        (ActionSpec, {"name": "A", "protections": [{"tag": "59"}]}, "three characters"),
        (ActionSpec, {"name": "A", "rules": [{"action": "add", "field": "590", "text": "$a$b"}]}, "Each"),
        (ActionSpec, {"name": "A", "protection": []}, "Extra inputs"),
        (MatchSpec, on(tag="001", code="a"), "no indicators or subfields"),
        (MatchSpec, on(tag="1XX"), "one whole tag"),
        (MatchSpec, on(tag="035", qualifier="begins"), "both its test and its text"),
        (MatchSpec, on(tag="999", code="i"), "f and f for our own"),
        (ActionSpec, {"name": "A", "protections": [{"tag": "ldr"}]}, "leader is not a field"),
    ],
)
def test_a_mistake_is_refused_when_the_profile_is_made(spec, data, message):
    with pytest.raises(ValidationError, match=message):
        spec.model_validate(data)


def test_edits_as_cataloguers_type_them():
    typed = action(
        rules=[
            {"action": "prefix", "field": "092$a", "text": "REF "},
            {"action": "prefix", "field": "856$u", "text": "https://p/?u= "},
            {"action": "add", "field": "006", "text": r"m\\###o  d"},
            {"action": "add", "field": "590", "text": "Cost $25 ǂ5 XYZ"},
        ],
    )
    assert edit(record("092   $a823", "856 40$uhttp://a"), typed).fields == [
        ("006", "m     o  d        "),
        ("092", "  \x1faREF 823"),
        ("590", "  \x1faCost $25\x1f5XYZ"),
        ("856", "40\x1fuhttps://p/?u=http://a"),
    ]
    assert ActionSpec.model_validate(typed.model_dump()) == typed


def test_the_default_profile_uses_only_safe_numbers():
    match = STOCK[DEFAULT].match
    ours, own, shared = ["999 ff $s", "999 ff $i"], ["003+001", "001 with no 003"], ["035 $a", "035 $a"]
    as_035 = [f"{label} against stored 035 $a" for label in own]
    former = ["035 $z against stored 035 $a", "035 $a against stored 035 $z"]
    assert [each.label for each in match.criteria_for("bib")] == ours + own + as_035 + shared + former
    for_deletes = [each.label for each in match.criteria_for("authority") if each.deletes]
    assert for_deletes == [*ours, "010 $a", *own, *shared]


def test_a_profile_survives_json_and_pickle():
    spec = JobSpec(name="Job", match=STOCK[DEFAULT].match, action=EDITS)
    assert JobSpec.model_validate(spec.model_dump(mode="json")) == spec
    assert pickle.loads(pickle.dumps(spec)) == spec


SINGLE = ["100 1 $aA", "110 2 $aB", "245 10$aA", "245 10$aB$5X"]
REPEATED = ["500   $aA", "500   $aB$5X", "590   $aA", "650  0$aA", "651  0$aB", "856 40$uA$zB"]
records = st.builds(
    lambda single, repeated: record(*single, *repeated),
    st.lists(st.sampled_from(SINGLE), unique_by=lambda line: line[0]),
    st.lists(st.sampled_from([*REPEATED, "856 40$uC"]), unique=True),
)
tags = [{"tag": tag} for tag in ("100", "245", "5XX", "650", "856")]
actions = st.builds(
    action,
    protections=st.lists(st.sampled_from([*tags, {"tag": "*", "code": "5"}]), max_size=2),
    only_fields=st.lists(st.sampled_from([*tags, {"tag": "856", "code": "u"}]), max_size=2),
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(records, records, actions)
def test_a_merge_keeps_what_is_protected_and_settles_at_once(stored, incoming, profile):
    merged = merge(stored, incoming, profile)
    assert {field for field in stored.fields if protector(profile)(*field)} <= set(merged.fields)
    assert sum(tag[0] == "1" for tag, _ in merged.fields) <= 1
    assert merge(merged, incoming, profile) == merged
    assert merge(stored, stored, profile) == stored


@settings(max_examples=50, derandomize=True, deadline=None)
@given(records)
def test_editing_twice_is_editing_once(incoming):
    edited = edit(incoming, EDITS)
    assert edit(edited, EDITS) is edited
