"""The engine against a naive one that reads every record with pymarc."""

import random
import re
import unicodedata

import pymarc
import pytest

from catalog.forms import search_for
from catalog.models import Record
from catalog.search import engine
from catalog.search.jobs import start_indexing
from tests.catalog.records import authority, bib, create, update

WORDS = ["Ezproxy", "kelvin", "\u212aELVIN", "ALİ", "ali", "Dvořák", "dvor\u030ca\u0301k", "ΟΔΟΣ", "οδος", "東京"]
WORDS += ["50%", "a_b", "back\\slash", 'say "no"', "it's", "end.", "end ;", "end\u037e", "x" * 179, "y" * 200]
TAGS = ["245", "650", "651", "856", "949"]
INDEXED = ["245$a", "650$ax", "856 4*$u", "949$a", "001"]
PLACES = [*INDEXED, "6XX$a", "856", "9XX", "650 #0", "245$x"]


def random_record(rng):
    def text():
        return rng.choice(["", " "]) + " ".join(rng.choices(WORDS, k=rng.randint(1, 3)))

    lines = [f"001 {rng.choice(WORDS[:6])}", "008 " + " " * 35 + rng.choice(["ger  ", "ENG  ", "     ", ""])]
    for tag in sorted(rng.choices(TAGS, k=rng.randint(1, 5))):
        subfields = "".join(f"${code}{text()}" for code in rng.choices("aux", k=rng.randint(1, 3)))
        lines.append(f"{tag} {rng.choice(' 4')}{rng.choice('02')}{subfields}")
    return bib(*lines, status=rng.choice("nnnncd"))


def plain(text):
    return unicodedata.normalize("NFC", text).lower().replace("ς", "\u03c3")


def values_in(record, place):
    tag, indicators, codes = re.fullmatch(r"(...)(?: (..))?(?:\$(.+))?", place).groups()
    for field in record.fields:
        if not re.fullmatch(tag.replace("X", "."), field.tag):
            continue
        if field.control_field:
            yield field.data
        elif re.fullmatch((indicators or "**").replace("*", ".").replace("#", " "), "".join(field.indicators)):
            yield from field.get_subfields(*codes) if codes else [" ".join(each.value for each in field.subfields)]


def random_term(rng, places, operators):
    """A term, and the naive test of a pymarc record that it stands for."""
    if places is PLACES and rng.random() < 0.2:
        return rng.choice(
            [
                ("LDR/05 = c", lambda record: record.leader[5] == "c"),
                ("008/35-37 = eng", lambda record: record["008"].data[35:38] == "ENG"),
                ("008/35-37 = ###", lambda record: record["008"].data[35:38] == "   "),
                ("650 ind2 = 2", lambda record: any(each.indicator2 == "2" for each in record.get_fields("650"))),
                ("job = 1", lambda record: record.is_of_the_job),
            ]
        )
    place, operator = rng.choice(places), rng.choice(operators)
    word = " ".join(rng.choices(WORDS, k=rng.choice([1, 1, 1, 2])))
    pattern = rng.choice(["^ ?Ez", "[0-9]%$", "ř.k", "n (ali|end)"])
    passes = {
        "exists": lambda value: True,
        "contains": lambda value: plain(word) in plain(value),
        "starts": lambda value: plain(value).strip().startswith(plain(word)),
        "=": lambda value: plain(value).strip().rstrip(" .;") == plain(word).rstrip(" .;"),
        "matches": lambda value: re.search(pattern, unicodedata.normalize("NFC", value)),
    }[operator]
    value = {"exists": "", "matches": f'"{pattern}"'}.get(operator, '"' + word.replace('"', '""') + '"')
    return f"{place} {operator} {value}", lambda record: any(map(passes, values_in(record, place)))


def random_query(rng, places, operators, depth=2):
    shape = rng.choice(["term", "not", "and", "or"]) if depth else "term"
    if shape == "term":
        return random_term(rng, places, operators)
    (left, first), (right, second) = (random_query(rng, places, operators, depth - 1) for _ in range(2))
    if shape == "not":
        return f"not ({left})", lambda record: not first(record)
    join = all if shape == "and" else any
    return f"({left}) {shape} ({right})", lambda record: join([first(record), second(record)])


@pytest.mark.parametrize("way", ["scan", "index", "both"])
def test_the_engine_agrees_with_a_naive_one(work, monkeypatch, way):
    monkeypatch.setattr(engine, "BATCH_SIZE", 64)
    rng = random.Random(way)
    job = work(start_indexing("bib", "500$a", None))
    of_the_job = create(*(random_record(rng) for _ in range(60)), job_id=job.pk)
    create(authority("001 ali", "650  0$aali"))
    for field in INDEXED * (way != "scan"):
        assert work(start_indexing("bib", field, None)).is_completed
    create(*(random_record(rng) for _ in range(60)))
    for record_id in of_the_job[:10]:
        update(record_id, random_record(rng))
    records = {}
    for row in Record.objects.filter(record_type="bib", deleted=False).order_by("id"):
        records[row.id] = type("Parsed", (pymarc.Record,), {"is_of_the_job": row.id in of_the_job})(bytes(row.marc))

    places = INDEXED if way == "index" else PLACES
    operators = ["exists", "contains", "starts", "="] + ["matches"] * (way != "index")
    sizes, read = set(), []
    for _ in range(150):
        query, naive = random_query(rng, places, operators)
        evaluation = search_for("bib", {"query": query.replace("job = 1", f"job = {job.pk}")}).evaluation()
        expected = [record_id for record_id, record in records.items() if naive(record)]
        assert evaluation.ids().tolist() == expected, query
        sizes.add(len(expected))
        read.append(evaluation.to_read())
    assert len(sizes) > 30
    # An index leaves only the records with very long values to be read.
    assert max(read) < len(records) * 0.75 if way == "index" else max(read) == len(records)


def test_a_record_too_large_for_iso_2709_is_searched_too(db):
    ids = create(bib('500   $aThe "Last" C:\\word ' + "x" * 10_000), bib("500   $aOther"))
    found = search_for("bib", {"query": r"""500$a contains '"last" c:\word'"""}).records()
    assert [record.id for record in found] == ids[:1]
