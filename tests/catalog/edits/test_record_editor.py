import pytest
from lxml import html

from accounts.models import AuditEntry
from catalog.edits.record_editor import notation
from catalog.edits.record_editor.merging import with_duplicate
from catalog.marc.suppression import with_suppression
from catalog.models import Record
from tests.catalog.edits.test_batch import without_005
from tests.catalog.records import authority, bib, create
from tests.imports.support import run_import
from tests.support import work_off


class Editor:
    """The page, as a browser uses it."""

    def __init__(self, client, url):
        self.client, self.url = client, url
        self.read(client.get(url))

    def read(self, response):
        self.page = html.fromstring(response.text)
        self.values = dict(self.page.get_element_by_id("record-editor").form_values())
        self.says = " ".join(self.page.text_content().split())

    def type(self, old, new):
        assert old in self.values["text"]
        self.values["text"] = self.values["text"].replace(old, new)
        checked = html.fromstring(self.client.post(self.url, self.values, headers={"HX-Request": "true"}).text)
        self.values["reviewed"] = checked.xpath("//input/@value")[0]
        self.page, self.says = checked, " ".join(checked.text_content().split())
        return self

    def save(self):
        response = self.client.post(self.url, self.values)
        if response.status_code == 200:
            self.read(response)
        return response.status_code == 302


@pytest.fixture
def opened(client_for, cataloguer):
    return lambda place: Editor(client_for(cataloguer), f"/catalog/records/{place}")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("A note", "A line begins with ="),
        ("=500  $aNote", "Two indicators come first"),
        (r"=500  \\$aNote$b", "$b is empty."),
        (r"=500  \\$aNote$ b", "Each $ needs"),
        (r"=500  \\$aCost $20", "“$20” may be a price"),
        ("=245  10$aAnother", "A record has only one 245."),
        ("=008  short", "008 must have 40 characters"),
        ("=999  ff$i1", "This 999 is kbapp's own"),
        ("=LDR  00000nam", "A record has one leader."),
    ],
)
def test_a_mistake_is_given_with_its_line(line, problem):
    old = bib("245 10$aEmma")
    problems = notation.read(f"{notation.text_of(old)}\r\n\r\n{line}", old).problems
    assert {number: text[: len(problem)] for number, text in problems.items()} == {4: problem}


def test_lines_that_are_left_alone_keep_their_oddities():
    old = bib("008 short", "245 10$aEmma $b", "245 10$aAgain {acute}", "FMT   $aBK", "500 |#$Aodd\u2028 ")
    reading = notation.read(notation.text_of(old), old)
    assert (reading.record, reading.problems) == (old, {})


def test_an_edit_is_seen_before_it_is_saved_and_survives_the_next_load(opened):
    sent = bib("001 1", "003 X", "245 10$aEmma")
    run_import([with_suppression(sent, True)])
    editor = opened(f"{Record.objects.get().id}/edit/")
    editor.values["text"] += "\n=500  \\\\$aOurs"
    assert (editor.save(), editor.page.xpath("//tr[@class='added']//bdi/text()")) == (False, ["Ours"])
    assert editor.save()
    assert (Record.objects.get().suppressed, len(Record.objects.get().parsed().first("005"))) == (True, 16)
    assert AuditEntry.objects.get().subject == "Emma: version 2 changes 500"

    sent.fields.append(("650", " 0\x1faLove"))
    run_import([sent])
    assert without_005() == [
        ["001 1", "003 X", "245 10$aEmma", "500   $aOurs", "650  0$aLove", "999 fs$aSuppressed from discovery"]
    ]


def test_the_second_to_save_is_stopped_and_loses_nothing(opened):
    [record_id] = create(bib("245 10$aEmma", "500   $aOld"))
    first, second = opened(f"{record_id}/edit/"), opened(f"{record_id}/edit/")
    assert first.type("Old", "Theirs").save()
    assert (second.type("$aEmma", "$aMine").save(), "Someone saved this record first" in second.says) == (False, True)
    assert without_005() == [["245 10$aEmma", "500   $aTheirs"]]
    assert second.save()
    assert without_005() == [["245 10$aMine", "500   $aTheirs"]]


def test_headings_show_their_link_or_offer_authorities_and_follow_an_edit(opened):
    kirby = authority("001 n1", "100 1 $aKirby, Jack,$d1917-", "400 1 $aKurtzberg, Jacob,$d1917-")
    authority_id, bib_id = create(kirby, bib("245 10$aT", "700 1 $aKirby, Jack,$d1917-$eartist."))
    editor = opened(f"{bib_id}/edit/")
    assert editor.page.xpath("//@data-note") == ["Linked"]
    for old, new in (("Kirby, Jack,", "Kurtzberg, Jacob,"), ("Kurtzberg, Jacob,$d1917-", "Kirby, J")):
        assert editor.type(old, new).page.xpath("//@data-use") == ["=700  1\\$aKirby, Jack,$d1917-$eartist."]

    editor = opened(f"{authority_id}/edit/").type("Jack,$d1917-", "Jack,$d1917-1994")
    assert ("1 linked bib will follow the new heading" in editor.says, editor.save()) == (True, True)
    work_off()
    assert without_005()[1] == ["245 10$aT", "700 1 $aKirby, Jack,$d1917-1994,$eartist."]


@pytest.mark.parametrize("record_type", ["bib", "authority"])
def test_creating_then_deleting(opened, client_for, cataloguer, record_type):
    editor = opened(f"new/{record_type}/")
    assert (editor.save(), editor.type("$a", "$aEmma").save()) == (False, True)
    record = Record.objects.get(record_type=record_type, label="Emma")
    for version, status in ((1, 302), (1, 400)):
        asked = {"operation": "delete", "version": version}
        assert client_for(cataloguer).post(f"/catalog/records/{record.id}/status/", asked).status_code == status
    assert Record.objects.get().deleted


@pytest.mark.parametrize(("theirs", "expected"), [("$a85-1", "$a85000001"), ("$a86-2$z85-1", "$a85000001$z86-2")])
def test_a_merged_duplicates_other_lccn_becomes_a_cancelled_one(theirs, expected):
    assert with_duplicate(bib("010   $a85000001"), bib(f"010   {theirs}")) == bib(f"010   {expected}")


def test_a_merged_duplicate_does_not_come_back_with_its_suppliers_next_file(opened):
    ours = bib("001 1", "003 A", "245 10$aEmma", "856 40$uhttp://a")
    theirs = bib("001 2", "003 B", "245 10$aEmma.", "500   $aNote", "856 40$uhttp://b")
    run_import([ours, theirs])
    kept, duplicate = Record.objects.order_by("id")
    assert opened(f"{kept.id}/merge/?duplicate={duplicate.uuid}").save()
    merged = [["001 1", "003 A", "035   $a(B)2", "245 10$aEmma", "856 40$uhttp://a", "856 40$uhttp://b"]]
    assert without_005() == merged
    run_import([ours, theirs])
    assert [(each.id, sorted(each.parsed().values("856", "u"))) for each in Record.objects.live()] == [
        (kept.id, ["http://a", "http://b"])
    ]
