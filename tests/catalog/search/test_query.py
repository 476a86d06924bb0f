import pickle
import time

import pytest

from catalog.search.query import parse, parse_condition
from common.errors import InputError
from tests.catalog.records import bib

RECORD = bib(
    "001 ab12",
    "008 " + "x" * 35 + "ger  ",
    "100 1 $aDvor\u030ca\u0301k, Antonín,$d1841-1904.",
    '245 10$aThe "new" world /$cby him.',
    "650  0$aLighthouses.",
    "856 40$uhttps://EZproxy.example.edu/login?url=a_b",
    "856 42$uhttps://covers.example/1",
)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('856$u contains "ezproxy" and not 949 exists', True),
        ('LDR/06 = "a" and (008/35-37 = "eng" or 041$a = "ger")', False),
        ("ldr/06 EQUALS a AND 008/35-37 = ger", True),
        ('6XX$a starts "Lighthouse"', True),
        ('650 $a = "lighthouses"', True),
        ('650$a = "lighthouse"', False),
        ('650$a != "lighthouse"', True),
        ('100$a starts "DVOŘÁK"', True),
        ('100$a starts "Dvorak"', False),
        ('100 contains "Antonín, 1841"', True),
        ('245$ac contains "by him"', True),
        ('245$a contains """new"""', True),
        ("245$a contains '\"new\"' and 245$a contains “world”", True),
        ('856 42$u contains "ezproxy"', False),
        ('856 4*$u contains "ezproxy" and 856 ind2 = 2 and 650 ind1 = "#"', True),
        (r'856$u matches "/\d$"', True),
        ('856$u matches "ezproxy"', False),
        ('XXX contains "ab12"', True),
        ("008/40 exists or 245$b exists", False),
        ("001 exists or 002 exists and 003 exists", True),
        ("not 002 exists and 003 exists", False),
    ],
)
def test_a_condition_is_tested_on_a_record(query, expected):
    assert pickle.loads(pickle.dumps(parse_condition(query))).matches(RECORD) is expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "At character 1: The query ends where a field, such as 245$a, should follow."),
        ('245$a has "x"', "At character 7: Expected =, contains, starts, matches or exists, but found “has”."),
        ("856 4#$u contain x", "At character 10: Expected =, contains, starts, matches or exists, but found “contain”"),
        ('245$a "x"', 'At character 7: Expected =, contains, starts, matches or exists, but found “"x"”.'),
        ('245$a = "x', "At character 9: This quote is never closed."),
        ("245$a =", "At character 8: The query ends where a value in quotes should follow."),
        ("(001 exists", "At character 12: The query ends where a closing bracket should follow."),
        ("245$a = two words", "At character 13: Expected “and”, “or” or a closing bracket, but found “words”."),
        ("001 exists and 24$a exists", "At character 16: “24$a” is not a field."),
        ("245/01 = a", "At character 1: 245 has no fixed positions."),
        ("008$a exists", "At character 1: 008 has no indicators or subfields."),
        ("008/35-37 = en", "At character 13: The value must be as long as 008/35-37, which is 3."),
        ('245 contains ""', "At character 14: Give some text to look for"),
        ("245$a > 3", "At character 9: A field takes =, contains, starts, matches or exists, and not >."),
        ('245$a matches "(?=a)"', "At character 15: The regular expression is not valid"),
        ("status = live", "At character 1: A condition can test only fields"),
        ("not " * 30 + "001 exists", "A query may be nested up to 20 deep."),
        (" or ".join(["001 exists"] * 51), "A query may have up to 50 conditions."),
        ("(" * 2001, "At character 2001: A query may have up to 2,000 characters."),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_with_its_position(query, message):
    with pytest.raises(InputError) as raised:
        parse_condition(query)
    assert str(raised.value).startswith(message)


def test_no_pattern_runs_away():
    started = time.process_time()
    assert not parse('500$a matches "^(a+)+$"').matches(bib("500   $a" + "a" * 9000 + "!"))
    assert time.process_time() - started < 1
