"""The answers to OAI-PMH's six verbs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

from django.http import QueryDict

from catalog.marc.record import plain_text
from common.errors import InputError
from exports.oai import arguments, harvests, pages
from exports.oai.arguments import TOKEN, Position, ProtocolError
from exports.oai.catching_up import BusyError, catch_up
from exports.oai.formats import FORMATS, XSI
from exports.oai.models import Feed
from exports.oai.sets import sets_of

# How often a page is read again because one of its records changed at that moment.
ATTEMPTS = 5
_NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
_START = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    f'<OAI-PMH xmlns="{_NAMESPACE}" {XSI} xsi:schemaLocation="{_NAMESPACE} {_NAMESPACE}OAI-PMH.xsd">'
)
# The schema allows only a URI as the identifier that a response repeats.
_PLAIN_URI = re.compile(r"(oai:[\w.:-]*)?[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Request:
    feed: Feed
    given: dict[str, str]
    base_url: str
    harvester: str


def respond(feed_id: int, query: QueryDict, base_url: str, harvester: str) -> bytes:
    """The whole document. Raises InputError for a feed that needs mending, and BusyError."""
    feed = catch_up(feed_id, only_if_edited=TOKEN in query)
    given: dict[str, str] = {}
    try:
        given = arguments.read(query)
        for _ in range(ATTEMPTS):
            try:
                body = _VERBS[given["verb"]](Request(feed, given, base_url, harvester))
                break
            except pages.OutdatedError:
                feed = catch_up(feed_id)
        else:
            raise BusyError
        body = [f"<{given['verb']}>".encode(), *body, f"</{given['verb']}>".encode()]
    except ProtocolError as error:
        body = [f'<error code="{error.code}">{escape(str(error))}</error>'.encode()]
    repeated = "".join(
        f" {name}={quoteattr(plain_text(value))}"
        for name, value in given.items()
        if name != "identifier" or _PLAIN_URI.fullmatch(value)
    )
    head = f"<responseDate>{pages.datestamp(feed.clock)}</responseDate><request{repeated}>{escape(base_url)}</request>"
    return b"\n".join([_START.encode(), head.encode(), *body, b"</OAI-PMH>\n"])


def _elements(**texts: str) -> bytes:
    return "".join(f"<{name}>{escape(plain_text(text))}</{name}>" for name, text in texts.items()).encode()


def _identify(request: Request) -> list[bytes]:
    feed = request.feed
    facts = _elements(
        repositoryName=feed.name,
        baseURL=request.base_url,
        protocolVersion="2.0",
        adminEmail=feed.contact,
        earliestDatestamp=pages.datestamp(feed.created_at),
        deletedRecord="persistent",
        granularity="YYYY-MM-DDThh:mm:ssZ",
        compression="gzip",
    )
    return [facts]


def _row(request: Request) -> pages.Row:
    if row := pages.row_of(request.feed, request.given["identifier"]):
        return row
    raise ProtocolError("idDoesNotExist", "This feed has never had a record with that identifier.")


def _list_formats(request: Request) -> list[bytes]:
    if "identifier" in request.given:
        _row(request)
    return [
        b"<metadataFormat>%b</metadataFormat>"
        % _elements(metadataPrefix=prefix, schema=each.schema, metadataNamespace=each.namespace)
        for prefix, each in FORMATS.items()
    ]


def _no_sets() -> ProtocolError:
    return ProtocolError("noSetHierarchy", "This feed has no sets.")


def _list_sets(request: Request) -> list[bytes]:
    if TOKEN in request.given:
        raise ProtocolError("badResumptionToken", "The list of sets is never split.")
    # A record set that has had nothing in this feed is none of its harvesters' business.
    entries = request.feed.entries
    sets = [each for each in sets_of(request.feed) if each.is_chosen or entries.filter(spec=each.spec).exists()]
    if not sets:
        raise _no_sets()
    return [b"<set>%b</set>" % _elements(setSpec=each.spec, setName=each.name) for each in sets]


def _get_record(request: Request) -> list[bytes]:
    return pages.written(request.feed, [_row(request)], arguments.checked_prefix(request.given["metadataPrefix"]))


def _list(request: Request) -> list[bytes]:
    feed, given, verb = request.feed, request.given, request.given["verb"]
    start = Position.of(given, feed.pk)
    if start.spec and not feed.set_bases:
        raise _no_sets()
    try:
        page = pages.page_after(feed, start, with_metadata=verb == "ListRecords")
    except InputError as error:
        harvests.note(feed, given, request.harvester, start, problem=str(error))
        raise
    end = page.end._replace(harvest=harvests.note(feed, given, request.harvester, page.end, is_complete=page.is_last))
    if not page.xml:
        raise ProtocolError("noRecordsMatch", "No record has a datestamp in that period, in that set.")
    if page.is_last and TOKEN not in given:
        return page.xml
    token = "" if page.is_last else end.token(feed.pk, verb)
    return [*page.xml, f'<{TOKEN} cursor="{start.records + start.deleted}">{token}</{TOKEN}>'.encode()]


_VERBS: dict[str, Callable[[Request], list[bytes]]] = {
    "Identify": _identify,
    "ListMetadataFormats": _list_formats,
    "ListSets": _list_sets,
    "GetRecord": _get_record,
    "ListIdentifiers": _list,
    "ListRecords": _list,
}
