"""The one list of consumers."""

from lxml import html

from tests.catalog import records
from tests.exports.marc.support import bib
from tests.exports.oai.support import Harvester, make_feed


def test_each_consumer_is_listed_once_with_what_it_gets_where_and_what_is_pending(save, out, client_for, staff):
    def text(element):
        return " ".join(" ".join(element.itertext()).split())

    def listed():
        rows = {}
        for row in html.fromstring(browser.get("/feeds/").text).xpath("//tbody/tr"):
            consumer, where, arrived, _ = map(text, row)
            pending = [text(html.fromstring(browser.get(url).text)) for url in row.xpath(".//@hx-get")]
            rows[consumer] = (where, arrived != "Not yet", *pending)
        return rows

    browser, [emma, _] = client_for(staff), records.create(bib(1, "Emma"), bib(2, "Dune"))
    saved = save(only_changes=True)
    saved.to(url=str(out))
    saved.send("streams", name="Index", items="bibs")
    feed = make_feed("Union")
    index, resolver, union = (f"{each['name']} {each['gets']}" for each in saved.get("consumers"))
    assert listed() == {
        index: ("Collected by a script or by hand", False, "2 new"),
        resolver: (f"{out} Only on request", False, "2 new"),
        union: ("OAI-PMH feed", False, "2 new"),
    }

    saved.run()
    Harvester(feed).harvest()
    assert [listed()[each][1:] for each in (resolver, union)] == [(True, "Up to date")] * 2
    records.update(emma, bib(1, "Emma", status="d"))
    assert listed()[union][2] == "1 deleted"
