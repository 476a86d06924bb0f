from urllib.parse import urlsplit

from django.test import Client
from lxml import etree

from catalog.marc import marcxml
from common.api import valid
from exports.oai import feeds
from exports.oai.api import FeedIn
from exports.oai.forms import named_form

OAI = "{http://www.openarchives.org/OAI/2.0/}"


def make_feed(name="Discovery", **fields):
    """The fields are those of the API."""
    return valid(named_form(FeedIn(name=name, **fields).dict())).save_as(None)


def edit_feed(feed, **fields):
    return valid(named_form(FeedIn(name=feed.name, **fields).dict(), feed)).save_as(None)


def path_of(feed):
    return urlsplit(feeds.address_of(feed)).path


def ask(feed, verb, **arguments):
    response = Client().get(path_of(feed), {"verb": verb, **arguments})
    assert response.status_code == 200, response.text
    return etree.fromstring(response.content)


def error_of(root):
    return root.find(f"{OAI}error").get("code")


def texts(root, name):
    return [each.text for each in root.iter(f"{{*}}{name}")]


def title_of(record):
    return record.values("245", "a")[0]


class Harvester:
    """Keeps a copy of a feed, and asks each time from the date of the last response that it had."""

    def __init__(self, feed, **arguments):
        self.feed, self.arguments = feed, {"metadataPrefix": "marc21", **arguments}
        self.copy, self.token, self.since = {}, "", {}

    def page(self):
        """Apply one response. Returns each identifier in it with its record, or with None if it is deleted."""
        arguments = {"resumptionToken": self.token} if self.token else self.arguments | self.since
        root = ask(self.feed, "ListRecords", **arguments)
        assert root.find(f"{OAI}ListRecords") is not None or error_of(root) == "noRecordsMatch"
        received = [(each.findtext(f".//{OAI}identifier"), _marc(each)) for each in root.iter(f"{OAI}record")]
        for identifier, record in received:
            self.copy[identifier] = record
        self.copy = {identifier: record for identifier, record in self.copy.items() if record}
        self.token = root.findtext(f".//{OAI}resumptionToken")
        if not self.token:
            self.since = {"from": root.findtext(f"{OAI}responseDate")}
        return received

    def harvest(self):
        received = self.page()
        while self.token:
            received += self.page()
        return received

    def titles(self):
        """Those that it holds after another harvest."""
        self.harvest()
        return sorted(map(title_of, self.copy.values()))


def _marc(entry):
    if entry.find(f"{OAI}header").get("status") == "deleted":
        assert entry.find(f"{OAI}metadata") is None
        return None
    return marcxml.read(etree.tostring(entry.find(f"{OAI}metadata/*"), encoding="unicode"), 1, [])
