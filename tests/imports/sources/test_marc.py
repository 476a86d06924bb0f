from datetime import UTC, datetime, timedelta
from itertools import cycle
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.utils import timezone

from catalog.models import Record
from common.errors import InputError
from imports.profiles import library
from imports.profiles.models import Kind
from imports.sources import choosing, harvesting, loads
from imports.sources.models import Source
from tests.catalog.records import authority, bib
from tests.imports.sources.support import add, counts, deliver, fetch, standing, states
from tests.imports.support import run_import
from tests.transfers.servers import answer
from transfers import RemoteFile


def mrk(*numbers, agency="V"):
    lines = "=LDR  00000nam a2200000 i 4500\n=001  {0}\n=003  {1}\n=245  00$a{1} book {0}\n\n"
    return "".join(lines.format(number, agency) for number in numbers).encode()


def titles():
    return sorted(Record.objects.live().values_list("label", flat=True))


def test_files_load_by_delivery_then_by_rule_then_oldest_first(folder):
    rules = [{"pattern": f"*{each}*", "profile": "create-or-update"} for each in ("delete", "new", "update")]
    hours = {"update1": 0, "new1b": 1, "new1a": 2, "delete1": 3, "report": 4, "new2": 168, "delete2": 169}
    files = [RemoteFile(name, 1, datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=n)) for name, n in hours.items()]
    ordered = choosing.in_order(add(folder, rules=rules), reversed(files))
    assert [each.name for each in ordered] == ["delete1", "new1b", "new1a", "update1", "delete2", "new2"]


def test_files_that_come_all_day_are_not_one_endless_delivery(folder):
    rules = [{"pattern": f"{each}*", "profile": "create-or-update"} for each in ("delete", "new")]
    hours = {"new1": 0, "new2": 8, "new3": 16, "delete": 24}
    files = [RemoteFile(name, 1, datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=n)) for name, n in hours.items()]
    ordered = choosing.in_order(add(folder, rules=rules), files)
    assert [each.name for each in ordered] == ["new1", "new2", "delete", "new3"]


def test_dated_folders_may_all_use_one_file_name(folder):
    for days, content in {3: mrk(1), 2: b"", 1: mrk(2)}.items():
        (day := folder / str(timezone.localdate() - timedelta(days))).mkdir()
        deliver(day / "new.mrk", content, hours_ago=days * 24)
    fetch(source := add(f"{folder}/{{date}}", profile="create-or-update"))
    loads.decide(source, loads.Decision.DISCARD, None)
    assert counts(fetch(source)) == {"loaded": 1, "unchanged": 2}
    assert counts(fetch(source)) == {"unchanged": 3}
    assert [state for _, state in states(source)] == ["loaded", "discarded", "loaded"]


def test_a_list_of_ids_withdraws_only_the_sets_own_records(folder):
    run_import(mrk("x9", "b2", agency="Other"))
    rules = [{"pattern": "*.mrk", "profile": "create-or-update"}, {"pattern": "*.txt", "profile": "ids-to-delete"}]
    deliver(folder / "gone.txt", "\ufeffID\r\nb2\r\nx9\r\n", hours_ago=31)
    deliver(folder / "new.mrk", mrk("b1", "b2"))
    source = add(folder, rules=rules, record_set="E-books")
    assert counts(fetch(source)) == {"loaded": 2}
    assert titles() == ["Other book b2", "Other book x9", "V book b1"]


@pytest.mark.parametrize(
    ("listing", "gone"),
    [
        ("Deletions for January\nTitle,Record ID\nV book 1,1\n", [1]),
        ("OCLC number\n72\n", [2]),
        ("OCLC number\n1\n72.0\n", [2]),
        ('Title,ISBN\nOne,"9,780,141,439,587"\n', [1]),
        ("72\n0-14-143958-0\n", [1]),
    ],
)
def test_ids_to_delete_are_read_as_any_list_of_ids_is(listing, gone, folder):
    numbers = {1: "020   $a9780141439587", 2: "035   $a(OCoLC)72"}
    run_import([bib(f"001 {n}", "003 V", line, f"245 00$a{n}") for n, line in numbers.items()], record_set="E-books")
    deliver(folder / "gone.csv", listing)
    fetch(add(folder, profile="ids-to-delete", record_set="E-books"))
    assert titles() == [str(n) for n in numbers if n not in gone]


@pytest.mark.parametrize("number", ["9.78014E+12", "98,765,432", "64 758"])
def test_a_list_of_ids_that_a_spreadsheet_has_garbled_fails(number, folder):
    deliver(folder / "gone.csv", f'ID\n"{number}"\n')
    job = fetch(add(folder, profile="ids-to-delete", record_set="E-books"))
    assert counts(job) == {"failed": 1}
    assert f"Line 2 has {number}," in job.result["blocked"]


def test_a_list_of_ids_finds_a_bib_that_a_later_supplier_has_renumbered(folder):
    for agency, number in {"V": "v1", "W": "w1"}.items():
        lines = f"001 {number}", f"003 {agency}", "035   $a(OCoLC)72", "245 00$aShared", f"856 40$uhttps://{number}"
        run_import([bib(*lines)], record_set=agency)
    deliver(folder / "gone.txt", "v1\n")
    fetch(add(folder, profile="ids-to-delete", record_set="V"))
    assert Record.objects.get().parsed().values("856", "u") == ["https://w1"]


@pytest.mark.parametrize("ours", [[], ["003 Local"]])
@pytest.mark.parametrize("theirs", [[], ["003 V"]])
def test_a_list_of_ids_spares_another_suppliers_authority(ours, theirs, folder):
    run_import([authority("001 7", *ours, "100 1 $aOurs")])
    run_import([authority("001 8", *theirs, "100 1 $aTheirs")], record_set="Names")
    deliver(folder / "gone.txt", "7\n8\n")
    fetch(add(folder, profile="ids-to-delete", record_set="Names"))
    assert titles() == ["Ours"]


def test_a_source_with_no_record_set_is_held_too(folder):
    deliver(folder / "1.mrk", mrk(*range(100)), hours_ago=50)
    for hours, numbers in {40: range(15), 30: range(15, 60)}.items():
        deliver(folder / f"{hours}.mrk", mrk(*numbers).replace(b"00000nam", b"00000dam"), hours)
    job = fetch(add(folder, profile="create-or-update"))
    assert (counts(job), len(titles())) == ({"loaded": 2, "held": 1}, 85)
    assert "would withdraw 45 of 100 records" in job.result["blocked"]


def test_a_file_none_of_whose_records_can_be_read_has_failed_and_stays_on_the_server(folder):
    deliver(folder / "new.mrk", mrk(1).replace(b"00000nam", b"00000n!m"))
    source = add(folder, profile="create-or-update", remove_loaded=True)
    assert (counts(fetch(source)), standing(source), len([*folder.iterdir()])) == ({"failed": 1}, "failing", 1)


def test_a_source_follows_its_profiles_renaming_and_keeps_it_from_deletion(folder):
    stock = library.named(Kind.JOB, "create-or-update").spec
    saved = library.save(Kind.JOB, stock.model_copy(update={"name": "Ours"}), None)
    add(folder, profile="Ours")
    saved = library.save(Kind.JOB, stock.model_copy(update={"name": "E-books"}), None, saved)
    assert Source.objects.get().rules == [{"pattern": "*", "profile": "E-books"}]
    with pytest.raises(InputError, match="the source “Vendor” uses it"):
        library.delete(saved, None)


def test_a_complete_file_that_lacks_much_is_held(folder):
    deliver(folder / "all.mrk", mrk(*range(30)))
    source = add(folder, profile="create-or-update", record_set="E-books", complete=True)
    fetch(source)
    deliver(folder / "all.mrk", mrk(1))
    assert (counts(fetch(source)), len(titles())) == ({"held": 1}, 30)


class Repository:
    """One record a response. Its records have no number by which the job profile could match them."""

    def __init__(self):
        self.records, self.day, self.asked, self.forgets_token = {}, 1, [], False

    def __call__(self, handler):
        self.asked.append(query := dict(parse_qsl(urlsplit(handler.path).query)))
        body = self.body(query)
        date = f"<responseDate>2027-01-{self.day:02}T10:00:00Z</responseDate>"
        answer(f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{date}{body}</OAI-PMH>'.encode())(handler)

    def body(self, query):
        if query["verb"] == "Identify":
            return "<Identify><granularity>YYYY-MM-DD</granularity></Identify>"
        if "resumptionToken" in query and self.forgets_token:
            self.forgets_token = False
            return '<error code="badResumptionToken"/>'
        since, place = map(int, query.get("resumptionToken", f"{query.get('from', '00')[-2:]} 0").split())
        found = [(name, *each) for name, each in self.records.items() if each[0] >= since]
        if not found:
            return '<error code="noRecordsMatch"/>'
        name, day, title = found[place]
        status = "" if title else ' status="deleted"'
        header = f"<header{status}><identifier>oai:v:{name}</identifier><datestamp>{day}</datestamp></header>"
        marc = title and (
            '<metadata><m:record xmlns:m="http://www.loc.gov/MARC21/slim"><m:leader>00000nam a2200000 i 4500</m:leader>'
            f'<m:datafield tag="245" ind1="0" ind2="0"><m:subfield code="a">{title}</m:subfield></m:datafield>'
            "</m:record></metadata>"
        )
        token = f"{since} {place + 1}" if found[place + 1 :] else ""
        return f"<ListRecords><record>{header}{marc}</record><resumptionToken>{token}</resumptionToken></ListRecords>"


def test_a_repository_is_harvested_incrementally_with_its_deletes(web):
    web.routes["/oai"] = repository = Repository()
    repository.records, repository.day = {"a": (1, "Äpfel"), "b": (1, "Beans"), "c": (1, "Corn")}, 2
    source = add(f"{web.url}/oai?key=k", kind="oai", oai_set="books")
    assert (counts(fetch(source)), titles()) == ({"loaded": 1}, ["Beans", "Corn", "Äpfel"])
    assert repository.asked[:2] == [
        {"key": "k", "verb": "ListRecords", "metadataPrefix": "marc21", "set": "books"},
        {"key": "k", "verb": "ListRecords", "resumptionToken": "0 1"},
    ]
    assert (counts(fetch(source)), repository.asked[-1]["from"]) == ({}, "2027-01-02")

    repository.records |= {"a": (2, "Pears"), "b": (2, "")}
    assert (counts(fetch(source)), titles()) == ({"loaded": 2}, ["Corn", "Pears"])
    assert counts(fetch(source)) == {"unchanged": 2}


def test_a_harvest_whose_token_expires_restarts_with_nothing_doubled(web, monkeypatch):
    monkeypatch.setattr(harvesting, "FILE_RECORDS", 1)
    web.routes["/oai"] = repository = Repository()
    repository.records, repository.forgets_token = {"a": (1, "Apples"), "b": (1, "Beans")}, True
    source = add(f"{web.url}/oai", kind="oai")
    assert (fetch(source).status, titles()) == ("successful", ["Apples", "Beans"])
    assert [state for _, state in states(source)].count("loaded") == 2
    assert Source.objects.get().harvest_from == "2027-01-01T10:00:00Z"


def test_a_harvest_keeps_its_place_when_the_repository_slows_it_down(web):
    repository, turns = Repository(), cycle([True, False])
    repository.records = {name: (1, name) for name in "ABCDE"}
    web.routes["/oai"] = lambda handler: (repository if next(turns) else answer(status=503))(handler)
    assert (fetch(add(f"{web.url}/oai", kind="oai")).status, titles()) == ("successful", [*"ABCDE"])


def test_a_harvest_whose_token_always_expires_gives_up(web, monkeypatch):
    monkeypatch.setattr(harvesting, "FILE_RECORDS", 1)
    repository = Repository()
    repository.records = {"a": (1, "Apples"), "b": (1, "Beans")}

    def forgetful(handler):
        repository.forgets_token = len(repository.asked) < 20
        repository(handler)

    web.routes["/oai"] = forgetful
    assert fetch(add(f"{web.url}/oai", kind="oai")).error == "The repository no longer knows its resumption token."
