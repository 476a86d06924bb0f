import pytest

from catalog.edits.rules.additions import Addition
from common.errors import InputError
from imports.profiles import library
from imports.profiles.models import Kind, Profile
from imports.profiles.specs import ActionSpec


@pytest.mark.parametrize(
    ("typed", "subfields"),
    [
        ("Cost $20", "|aCost $20"),
        ("Cost US$1,250.50 ($5.00 each)$5XYZ", "|aCost US$1,250.50 ($5.00 each)|5XYZ"),
        ("$aCost {dollar}20", "|aCost $20"),
        ("$a823.7$223", "|a823.7|223"),
        ("823.7 ǂ223", "|a823.7|223"),
        ("Cost $5 each ǂ5 XYZ", "|aCost $5 each|5XYZ"),
        ("$a Lighthouses $2 fast", "|aLighthouses|2fast"),
        ("$aOnline $31990-1995", "|aOnline|31990-1995"),
    ],
)
def test_a_price_stays_text_and_a_subfield_stays_a_subfield(typed, subfields):
    addition = Addition(tag="590", text=typed)
    assert (addition.content.replace("\x1f", "|"), addition.doubt) == ("  " + subfields, "")
    assert Addition.model_validate(addition.model_dump()) == addition


@pytest.mark.parametrize("typed", ["$aCost $20", "$a Cost $20.00 $5 XYZ", "Cost $2 each", "$aCost US$25"])
def test_what_may_be_either_is_not_saved_but_a_stored_profile_still_opens(db, typed):
    definition = {"rules": [{"action": "add", "field": "590", "text": typed}]}
    with pytest.raises(InputError, match="may be a price or subfield 2"):
        library.save(Kind.ACTION, ActionSpec(name="Priced", **definition), None)
    Profile.objects.create(kind=Kind.ACTION, name="Priced", definition=definition)
    assert library.named(Kind.ACTION, "Priced").spec.rules[0].text == typed
