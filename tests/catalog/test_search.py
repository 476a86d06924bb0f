import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog.forms import search_for
from catalog.keys import AUTHORITY, BIB
from catalog.marc import reading
from catalog.marc.record import plain_text
from catalog.models import Record
from catalog.search import keywords as search_module
from catalog.search.browse import Browse, Place
from catalog.store.preparation import as_deleted, record_type_of
from common.bulk import fetch
from common.errors import InputError
from tests.catalog.records import authority, bib, create, update

BIBS = [
    bib("001 ab12", "020   $a0-8044-2957-X", "100 1 $aDvor\u030ca\u0301k, Antoni\u0301n", "245 10$aSymphonies"),
    bib("035   $a(OCoLC)ocm00064758", "245 10$aDvořák in love", "650  0$aComposers$vFiction."),
    bib("022   $a1050-124X", "245 10$aL'amour & O'Brien"),
    bib("245 10$6880-01$aNihon no chasho", "880 10$6245-01$a日本の茶書"),
    bib("245 10$aالتَّارِيخ الإسلامي"),
    bib("245 10$aשָׁלוֹם עליכם"),
    bib("245 10$a한국의 역사"),
]
AUTHORITIES = [
    authority(
        "010   $an  79021164 $zn 50000001", "100 1 $aTwain, Mark", "400 1 $aClemens, Samuel", "500 1 $aSnodgrass"
    ),
    authority("010   $ash 85012345", "150   $aMark (Coin)", "450   $aÄgyptische Mark"),
    authority("001 fst1", "100 1 $aTwain, Mark.$tTom Sawyer"),
    authority("010   $an 2", "151   $aMark Island", status="d"),
]


def labels(record_type, **query):
    search = search_for(record_type, query)
    found = [record.label for record in search.page("", 50)]
    assert sorted(found) == sorted(record.label for record in search.records())
    return found


def test_bibs_are_found_by_words_and_identifiers(db):
    ids = create(*BIBS, *AUTHORITIES)
    uuid = str(Record.objects.get(id=ids[0]).source_uuid).upper()
    expected = {
        ("dvorak", "keyword"): ["Dvořák in love", "Symphonies"],
        ("DVOR\u030cA\u0301K", "title"): ["Dvořák in love"],
        ("Dvořák", "contributor"): ["Symphonies"],
        ("fiction dvorak", "keyword"): ["Dvořák in love"],
        ("fiction symphonies", "keyword"): [],
        ("sympho*", "title"): ["Symphonies"],
        ("sympho", "title"): [],
        ("amour obrien", "title"): ["L'amour & O'Brien"],
        ("l’amour & o'brien", "title"): ["L'amour & O'Brien"],
        ("茶書", "title"): ["Nihon no chasho"],
        ("茶", "title"): ["Nihon no chasho"],
        ("書茶", "title"): [],
        ("تاريخ اسلامي", "title"): ["التَّارِيخ الإسلامي"],
        ("שלום", "title"): [BIBS[5].values("245", "a")[0]],
        ("한국", "title"): ["한국의 역사"],
        ("9780804429573", "keyword"): ["Symphonies"],
        ("1050124x", "identifier"): ["L'amour & O'Brien"],
        ("64758", "identifier"): ["Dvořák in love"],
        ("ab12", "identifier"): ["Symphonies"],
        (uuid, "keyword"): ["Symphonies"],
        ("twain", "keyword"): [],
        ("' | ! :* \\", "keyword"): [],
    }
    assert {(text, scope): labels(BIB, q=text, scope=scope) for text, scope in expected} == expected


def test_authorities_are_found_by_references_numbers_and_filters(db):
    create(*BIBS, *AUTHORITIES)

    assert labels(AUTHORITY, q="mark") == ["Mark (Coin)", "Twain, Mark", "Twain, Mark. Tom Sawyer"]
    assert labels(AUTHORITY, q="clemens") == labels(AUTHORITY, q="snodgrass") == ["Twain, Mark"]
    assert labels(AUTHORITY, q="clemens", scope="heading") == []
    assert labels(AUTHORITY, q="n79-21164", scope="lccn") == labels(AUTHORITY, q="n50000001") == ["Twain, Mark"]
    assert labels(AUTHORITY, q="n85012345", scope="lccn") == []
    assert labels(AUTHORITY, q="twain", heading_type="w") == ["Twain, Mark. Tom Sawyer"]
    assert labels(AUTHORITY, source_file="lcsh") == ["Mark (Coin)"]
    assert labels(AUTHORITY, q="n79021164", source_file="lcsh") == []
    assert labels(AUTHORITY, status="deleted") == labels(AUTHORITY, q="island", status="either") == ["Mark Island"]
    assert labels(BIB, status="deleted") == []


def test_an_update_changes_what_finds_a_record(db):
    [record_id] = create(authority("150   $aKings"))
    update(record_id, authority("150   $aMonarchs"))
    assert (labels(AUTHORITY, q="kings"), labels(AUTHORITY, q="monarchs")) == ([], ["Monarchs"])
    update(record_id, as_deleted(authority("150   $aMonarchs")))
    assert labels(AUTHORITY, q="monarchs") == []


def test_a_filter_that_does_not_exist_is_refused(db):
    with pytest.raises(InputError, match="scope: Select a valid choice"):
        search_for(BIB, {"scope": "lccn"})


@pytest.mark.parametrize(("most_sorted", "sample_size"), [(1000, 1000), (5, 1000), (5, 2), (5, 1)])
def test_pages_lead_through_every_result_and_back(db, monkeypatch, most_sorted, sample_size):
    monkeypatch.setattr(search_module, "MOST_SORTED", most_sorted)
    monkeypatch.setattr(search_module, "SAMPLE_SIZE", sample_size)
    create(*[bib(f"245 10$a{number:02} {'odd' if number % 2 else 'even'}") for number in range(20)])
    search = search_for(BIB, {"q": "odd"})

    pages = [search.page("", 3)]
    while pages[-1].after:
        pages.append(search.page(pages[-1].after, 3))

    expected = [f"{number:02} odd" for number in range(1, 20, 2)]
    assert [record.label for page in pages for record in page] == (expected if most_sorted > 10 else expected[::-1])
    assert [search.page(page.before, 3).rows for page in pages[1:]] == [page.rows for page in pages[:-1]]
    assert (pages[0].before, str(pages[1].total)) == (None, "10" if most_sorted > 10 else "more than 5")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("'\\:*&|!() 日本ال"), max_size=30))
def test_any_title_is_found_by_itself(db, text):
    title = f"x {plain_text(text).replace('$', '')}"
    [record_id] = create(bib(f"245 10$a{title}"))
    assert search_for(BIB, {"q": title, "scope": "title"}).records().filter(id=record_id).exists()


def test_browse_opens_at_the_typed_heading_among_all_types(db):
    create(*AUTHORITIES)

    exact, between = (Browse().around(text, 10) for text in ("mark coin", "D"))

    assert [(line.text, line.kind, line.authorised) for line in exact.lines] == [
        ("Ägyptische Mark", "See from", "Mark (Coin)"),
        ("Clemens, Samuel", "See from", "Twain, Mark"),
        ("Mark (Coin)", "Authorised", "Mark (Coin)"),
        ("Twain, Mark", "Authorised", "Twain, Mark"),
        ("Twain, Mark. Tom Sawyer", "Authorised", "Twain, Mark. Tom Sawyer"),
    ]
    assert [(each.marker, each.is_exact) for each in (exact, between)] == [(2, True), (2, False)]
    assert [line.text for line in Browse("p", "15").around("", 10).lines] == ["Snodgrass", "Twain, Mark"]


def test_browse_pages_both_ways_through_equal_headings(db):
    ids = create(*[authority("100 1 $aSmith, J.", "400 1 $aSmith, J", "400 1 $aSmíth, J") for _ in range(4)])

    pages = [Browse().around("", 3)]
    while pages[-1].after:
        pages.append(Browse().after(Place.parse(pages[-1].after), 3))

    assert [line.place[1:] for page in pages for line in page.lines] == [
        (id, tag) for id in ids for tag in ("100", "400")
    ]
    assert [Browse().before(Place.parse(page.before), 3).lines for page in pages[1:]] == [
        page.lines for page in pages[:-1]
    ]


def test_real_records_in_every_script_are_found_by_their_own_labels(db, shared_data):
    paths = [*(shared_data / "marc/scripts").glob("*.mrc"), shared_data / "marc/derived/lc-names-100.marc8.mrc"]
    records = [reading.parse(frame).record for path in paths for frame in reading.frames(path)]
    create(*filter(record_type_of, records))

    rows = [row for row in Record.objects.live() if row.label]
    missed = [row.label for row in rows if row not in search_for(row.record_type, {"q": row.label}).records()]
    assert (missed, len(rows) > 140) == ([], True)
    # PostgreSQL would sort and merge the words if it read them as text, so ours must already be so.
    assert fetch("SELECT count(*) FROM catalog_searchentry WHERE words::text::tsvector::text <> words::text") == [(0,)]
