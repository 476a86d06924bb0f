import gzip
import shutil
import subprocess
from datetime import datetime, timedelta

import pytest
from django.http import QueryDict
from django.test import Client
from lxml import etree
from sickle import Sickle

from catalog.marc import stored as stored_form
from catalog.models import Record
from catalog.search.models import SavedSearch
from exports.oai import contents, feeds
from tests.catalog import records
from tests.exports.marc.support import authority, bib, stored
from tests.exports.oai.support import OAI, Harvester, ask, error_of, make_feed, path_of, texts, title_of
from tests.holdings.factories import journal, make_package
from tests.imports.support import run_import

TITLES = ['Emma <&> "Émile"', "Ulysses", "Walden", "Middlemarch"]
REFUSED = {
    "": "badVerb",
    "verb=Nonsense": "badVerb",
    "verb=Identify&verb=Identify": "badVerb",
    "verb=Identify&set=a": "badArgument",
    "verb=Identify&%3C%01=a": "badArgument",
    "verb=GetRecord&metadataPrefix=marc21": "badArgument",
    "verb=GetRecord&metadataPrefix=marc21&identifier=": "badArgument",
    "verb=GetRecord&metadataPrefix=marc21&identifier=oai:kbapp.localhost:1": "idDoesNotExist",
    "verb=GetRecord&metadataPrefix=marc21&identifier=%22%3C%25zz%01%FF": "idDoesNotExist",
    "verb=ListMetadataFormats&identifier=none": "idDoesNotExist",
    "verb=ListSets&resumptionToken=x": "badResumptionToken",
    "verb=ListRecords": "badArgument",
    "verb=ListRecords&metadataPrefix=mods": "cannotDisseminateFormat",
    "verb=ListRecords&metadataPrefix=a%20b": "badArgument",
    "verb=ListRecords&metadataPrefix=marc21&metadataPrefix=marc21": "badArgument",
    "verb=ListRecords&metadataPrefix=marc21&resumptionToken=x": "badArgument",
    "verb=ListRecords&resumptionToken=%22%3C%01.%C3%A9": "badResumptionToken",
    "verb=ListRecords&metadataPrefix=marc21&set=none": "noRecordsMatch",
    "verb=ListRecords&metadataPrefix=marc21&set=a%3Cb": "badArgument",
    "verb=ListRecords&metadataPrefix=marc21&from=2027-02-30": "badArgument",
    "verb=ListRecords&metadataPrefix=marc21&from=2027-01-01T00:00:00": "badArgument",
    "verb=ListRecords&metadataPrefix=marc21&from=2020-01-01&until=2999-01-01T00:00:00Z": "badArgument",
    "verb=ListRecords&metadataPrefix=marc21&from=2021-01-01&until=2020-01-01": "badArgument",
    "verb=ListIdentifiers&metadataPrefix=oai_dc&until=0001-01-01": "noRecordsMatch",
    "verb=ListIdentifiers&metadataPrefix=oai_dc&from=9999-12-31&until=9999-12-31": "noRecordsMatch",
}


@pytest.fixture
def feed(db, settings):
    """Four live bibs, of which the first is in a set, and then a deleted one. Two make a page."""
    settings.OAI_PAGE_SIZE = 2
    *_, gone = stored(*(bib(number, title) for number, title in enumerate([*TITLES, "Gone"])))
    SavedSearch.objects.create(name="Austen & <co>", query="245$a starts Emma")
    feed = make_feed(sets=["Austen & <co>"])
    ask(feed, "Identify")
    records.update(gone.pk, bib(4, "Gone", status="d"))
    return feed


@pytest.fixture
def schema(shared_data):
    folder = shared_data / "oai-pmh"

    class Local(etree.Resolver):
        def resolve(self, url, _, context):
            if (path := folder / url.rpartition("/")[2]).exists():
                return self.resolve_filename(str(path), context)
            return self.resolve_string(xml_lang, context)

    start = '<schema xmlns="http://www.w3.org/2001/XMLSchema"'
    xml_lang = f'{start} targetNamespace="http://www.w3.org/XML/1998/namespace"><attribute name="lang"/></schema>'
    imports = "".join(
        f'<import namespace="{etree.parse(folder / name).getroot().get("targetNamespace")}" schemaLocation="{name}"/>'
        for name in ("OAI-PMH.xsd", "MARC21slim.xsd", "oai_dc.xsd")
    )
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(Local())
    return etree.XMLSchema(etree.fromstring(f"{start}>{imports}</schema>", parser))


def identifiers():
    return [f"oai:kbapp.localhost:{uuid}" for uuid in Record.objects.order_by("pk").values_list("uuid", flat=True)]


def every_page(feed, verb, **arguments):
    pages = [ask(feed, verb, **arguments)]
    while token := pages[-1].findtext(f".//{OAI}resumptionToken"):
        pages.append(ask(feed, verb, resumptionToken=token))
    return pages


def test_every_kind_of_response_is_valid(feed, schema):
    bibs = identifiers()
    stored(authority("a1", "Austen, Jane", "n79032879"))
    make_package("Journals", [journal("Cell", "0092-8674", "1974", title_url="https://cell.example/?a&b")])
    others = [make_feed(items, items=items) for items in ("authorities", "holdings")]

    responses = [ask(feed, verb) for verb in ("Identify", "ListMetadataFormats", "ListSets")]
    for prefix in ("marc21", "oai_dc"):
        responses += [ask(feed, "GetRecord", identifier=each, metadataPrefix=prefix) for each in bibs]
        for each in (feed, *others):
            for verb in ("ListRecords", "ListIdentifiers"):
                responses += every_page(each, verb, metadataPrefix=prefix, **{"from": "2020-01-01"})
    assert [each for each in responses if each.find(f"{OAI}error") is not None] == []
    responses += [etree.fromstring(Client().get(f"{path_of(feed)}?{query}").content) for query in REFUSED]

    for response in responses:
        schema.assertValid(response)
    responses[3].find(".//{*}leader").text = "short"
    assert not schema.validate(responses[3])


def test_real_records_are_valid_and_arrive_as_they_are_stored(db, schema, shared_data):
    run_import((shared_data / "marc/bib/tamu-2000.mrc").read_bytes()[:300_000].rpartition(b"\x1d")[0] + b"\x1d")
    feed = make_feed()

    for prefix in ("marc21", "oai_dc"):
        schema.assertValid(ask(feed, "ListRecords", metadataPrefix=prefix))
    received = [stored_form.encode(record) for _, record in Harvester(feed).harvest()]
    assert len(received) > 100
    assert received == [bytes(each.marc) for each in Record.objects.live().order_by("pk")]


def test_a_bad_request_gets_the_protocols_error_by_get_and_by_post(feed):
    client, form = Client(enforce_csrf_checks=True), "application/x-www-form-urlencoded"
    for query, code in REFUSED.items():
        for response in (client.get(f"{path_of(feed)}?{query}"), client.post(f"{path_of(feed)}/", query, form)):
            root = etree.fromstring(response.content)
            assert (query, response.status_code, error_of(root)) == (query, 200, code)
            repeated = root.find(f"{OAI}request").get("verb")
            assert repeated == (None if code in ("badVerb", "badArgument") else QueryDict(query)["verb"])


def test_identify_and_the_lists_of_formats_and_sets(feed):
    facts = {etree.QName(each).localname: each.text for each in ask(feed, "Identify").find(f"{OAI}Identify")}

    assert facts.pop("earliestDatestamp") <= min(
        texts(ask(feed, "ListIdentifiers", metadataPrefix="oai_dc"), "datestamp")
    )
    assert facts == {
        "repositoryName": "Discovery",
        "baseURL": f"http://testserver{path_of(feed)}",
        "protocolVersion": "2.0",
        "adminEmail": "admin@kbapp.localhost",
        "deletedRecord": "persistent",
        "granularity": "YYYY-MM-DDThh:mm:ssZ",
        "compression": "gzip",
    }
    assert texts(ask(feed, "ListMetadataFormats", identifier=identifiers()[0]), "metadataPrefix") == [
        "marc21",
        "oai_dc",
    ]
    assert texts(ask(feed, "ListSets"), "setName") == ["Austen & <co>"]
    plain = make_feed("No sets")
    assert error_of(ask(plain, "ListSets")) == "noSetHierarchy"
    assert error_of(ask(plain, "ListRecords", metadataPrefix="marc21", set="a")) == "noSetHierarchy"


def test_a_split_list_ends_with_an_empty_token_and_a_token_works_twice_but_only_where_it_was_given(feed):
    pages = every_page(feed, "ListRecords", metadataPrefix="marc21")
    tokens = [page.find(f".//{OAI}resumptionToken") for page in pages]

    assert [texts(page, "identifier") for page in pages] == [identifiers()[at : at + 2] for at in (0, 2, 4)]
    assert [(each.get("cursor"), bool(each.text)) for each in tokens] == [("0", True), ("2", True), ("4", False)]
    feed.harvests.all().delete()
    feeds.renew_address(feed, None)
    assert texts(ask(feed, "ListRecords", resumptionToken=tokens[0].text), "identifier") == identifiers()[2:4]
    assert error_of(ask(feed, "ListIdentifiers", resumptionToken=tokens[0].text)) == "badResumptionToken"
    assert error_of(ask(make_feed("Other"), "ListRecords", resumptionToken=tokens[0].text)) == "badResumptionToken"


def test_from_and_until_are_inclusive(feed, settings):
    settings.OAI_PAGE_SIZE = 10
    ask(feed, "Identify")
    noon = datetime.fromisoformat("2020-05-05T12:00:00.5Z")
    for days, pk in enumerate(Record.objects.order_by("pk").values_list("pk", flat=True)):
        feed.entries.filter(item_id=pk).update(stamp=noon + timedelta(days=days))

    def between(first, last):
        return texts(ask(feed, "ListIdentifiers", metadataPrefix="marc21", until=last, **{"from": first}), "identifier")

    assert between("2020-05-06", "2020-05-07") == identifiers()[1:3]
    assert between("2020-05-06T12:00:00Z", "2020-05-07T12:00:00Z") == identifiers()[1:3]
    assert between("2020-05-05T12:00:01Z", "2020-05-07T11:59:59Z") == identifiers()[1:2]


def test_long_records_make_shorter_pages(feed, monkeypatch):
    monkeypatch.setattr(contents, "PAGE_BYTES", 10)
    harvester = Harvester(feed)

    assert [title_of(record) for _, record in harvester.page()] == TITLES[:1]
    assert harvester.titles() == sorted(TITLES)


def test_dublin_core(db):
    lines = ["020   $a9780141439587", "100 1 $aAusten, Jane,$eauthor.", "264  1$aLondon :$bPenguin,$c2003"]
    stored(bib(1, "Emma & I /$cJane Austen.", *lines, "590   $aLocal", "650  0$aWomen$zEngland", "856 40$uhttp://a/b/"))

    record = ask(make_feed(), "ListRecords", metadataPrefix="oai_dc").find(".//{*}dc")

    assert [(etree.QName(each).localname, each.text) for each in record] == [
        ("title", "Emma & I"),
        ("creator", "Austen, Jane"),
        ("subject", "Women--England"),
        ("publisher", "Penguin"),
        ("date", "2003"),
        ("type", "Text"),
        ("identifier", "ISBN 9780141439587"),
        ("identifier", "http://a/b/"),
    ]


@pytest.mark.parametrize(("accepted", "is_packed"), [("br, gzip;q=0.5", True), ("gzip;q=0, br", False), ("", False)])
def test_gzip_is_used_where_it_is_accepted(db, accepted, is_packed):
    response = Client(headers={"Accept-Encoding": accepted}).get(path_of(make_feed()), {"verb": "Identify"})

    assert response.get("Content-Encoding") == ("gzip" if is_packed else None)
    body = gzip.decompress(response.content) if is_packed else response.content
    assert texts(etree.fromstring(body), "repositoryName") == ["Discovery"]


@pytest.fixture
def served(feed, web_server):
    """The feed's address on a real server, with enough records for two of its pages."""
    stored(*(bib(f"x{number}", f"Extra {number}") for number in range(1000)))
    return web_server + path_of(feed)


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_sickle_reads_it(served, method):
    sickle = Sickle(served, http_method=method)

    found = {each.header.identifier: each for each in sickle.ListRecords(metadataPrefix="oai_dc")}

    first, gone = identifiers()[0], identifiers()[4]
    assert sorted(found) == sorted(identifiers())
    assert [identifier for identifier, each in found.items() if each.deleted] == [gone]
    assert found[first].metadata["title"] == TITLES[:1]
    [austen] = sickle.ListSets()
    assert [each.identifier for each in sickle.ListIdentifiers(metadataPrefix="marc21", set=austen.setSpec)] == [first]
    assert TITLES[0] in sickle.GetRecord(identifier=first, metadataPrefix="marc21").metadata["subfield"]
    assert sickle.Identify().deletedRecord == "persistent"
    assert [each.metadataPrefix for each in sickle.ListMetadataFormats()] == ["marc21", "oai_dc"]


@pytest.mark.skipif(not shutil.which("oai_pmh"), reason="oai_pmh, from Debian's libhttp-oai-perl, is not installed.")
def test_oai_pmh_reads_it(served):
    command = ["oai_pmh", "-X", "ListRecords", "--metadataPrefix", "marc21", served]

    printed = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode(errors="replace")

    lines = printed.replace("\f", "\n").splitlines()
    assert sorted(line.split()[1] for line in lines if line.startswith("identifier: ")) == sorted(identifiers())
    assert lines.count("status: deleted") == 1
    assert printed.count(">Extra ") == 1000
