"""OAI-PMH 2.0, as a harvester. What is harvested becomes files, which then load like any others.

A repository names a deleted record only by its OAI identifier, so each record is given that in an 035.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from django.conf import settings
from django.utils import timezone
from lxml import etree

from catalog.marc import marcxml
from common.errors import InputError
from common.text import storable
from imports.sources.contents import Download, is_web_page
from imports.sources.models import Source
from jobs.run import Run
from transfers import PassingError
from transfers.http import Http
from transfers.servers import connecting

PREFIX = "(OAI)"
DEFAULT_FORMAT = "marc21"
# A harvest is saved in files of about this many records, and resumes after the last.
FILE_RECORDS = 20_000
MAX_RESPONSE_BYTES = 32 * 2**20
_OAI = "{http://www.openarchives.org/OAI/2.0/}"
_OWN_ARGUMENTS = ("verb", "from", "until", "resumptionToken", "set", "metadataPrefix")
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)


class TokenExpiredError(PassingError):
    pass


@dataclass
class Portion:
    """Some consecutive responses."""

    # Where the next portion begins. Empty after the last.
    token: str = ""
    # The repository's time at the first of them.
    began: str = ""
    downloads: list[Download] = field(default_factory=list)
    # What ended it early. Some repositories answer 503 between responses, to slow a harvester down.
    fault: PassingError | None = None


def harvest(run: Run[Any], source: Source, token: str = "", most: int | None = None) -> Portion:
    portion, count = Portion(token), 0
    path, digest = run.folder / uuid4().hex, hashlib.sha256()
    deleted: dict[str, str] = {}
    with connecting.connect(source.server, source.url, settings.SOURCE_FOLDERS) as remote, path.open("wb") as out:
        assert isinstance(remote, Http)
        remote.location = replace(remote.location, max_bytes=MAX_RESPONSE_BYTES)
        out.write(marcxml.HEADER)
        for response in _responses(remote, source, portion):
            for entry in response.iterfind(f"{_OAI}ListRecords/{_OAI}record"):
                identifier = entry.findtext(f"{_OAI}header/{_OAI}identifier", "").strip()
                datestamp = entry.findtext(f"{_OAI}header/{_OAI}datestamp", "")
                count += 1
                if entry.find(f"{_OAI}header[@status='deleted']") is not None:
                    deleted[identifier] = datestamp
                else:
                    deleted.pop(identifier, None)
                    out.write(record := _marc(entry, identifier))
                    # With its datestamp, so that a record which is changed back is new content.
                    digest.update(datestamp.encode() + record)
            run.progress(stage=f"Harvesting: {count:,} records")
            if count >= (most or FILE_RECORDS):
                break
        has_records = out.tell() > len(marcxml.HEADER)
        out.write(marcxml.FOOTER)
    name = f"harvest-{timezone.localtime():%Y-%m-%d-%H%M%S}"
    if has_records:
        portion.downloads.append(Download(f"{name}.xml", path, digest.hexdigest()))
    if deleted:
        (ids := run.folder / uuid4().hex).write_text("".join(f"{each}\n" for each in deleted), "utf-8")
        digest = hashlib.sha256(repr(deleted).encode())
        portion.downloads.append(Download(f"{name}-deletes.txt", ids, digest.hexdigest(), is_harvested_deletes=True))
    return portion


def _responses(remote: Http, source: Source, portion: Portion) -> Iterator[Any]:
    given = dict(parse_qsl(urlsplit(source.url).query))
    first = {
        "metadataPrefix": source.oai_prefix or given.get("metadataPrefix", DEFAULT_FORMAT),
        "set": source.oai_set or given.get("set", ""),
    }
    if source.harvest_from and not portion.token:
        granularity = _ask(remote, verb="Identify").findtext(f"{_OAI}Identify/{_OAI}granularity", "")
        first["from"] = source.harvest_from if "T" in granularity else source.harvest_from[:10]
    answers: set[tuple[str, str | None]] = set()
    while True:
        arguments = {"resumptionToken": portion.token} if portion.token else first
        try:
            response = _ask(remote, verb="ListRecords", **arguments)
        except PassingError as fault:
            if not answers or isinstance(fault, TokenExpiredError):
                raise
            portion.fault = fault
            return
        portion.began = portion.began or f"{response.findtext(f'{_OAI}responseDate', '').strip()[:19]}Z"
        portion.token = response.findtext(f"{_OAI}ListRecords/{_OAI}resumptionToken", "").strip()
        # Some repositories keep one token for a whole list, so the token alone does not show a loop.
        if (answer := (portion.token, response.findtext(f".//{_OAI}header/{_OAI}identifier"))) in answers:
            raise InputError("The repository sent the same response twice, so the harvest would never end.")
        answers.add(answer)
        yield response
        if not portion.token:
            return


def _ask(remote: Http, **arguments: str) -> Any:
    kept = [pair for pair in parse_qsl(remote.parts.query) if pair[0] not in _OWN_ARGUMENTS]
    query = urlencode([*kept, *((name, value) for name, value in arguments.items() if value)])
    body = remote.read(remote.parts._replace(query=query).geturl())
    if is_web_page(body[:4096]):
        raise InputError("The address answered with a web page, such as one for signing in, and not with OAI-PMH.")
    try:
        root = etree.fromstring(body, _PARSER)
    except etree.XMLSyntaxError as error:
        raise PassingError(f"The repository's answer is cut short or is not XML, at line {error.lineno}.") from None
    if root.tag != f"{_OAI}OAI-PMH" or not root.findtext(f"{_OAI}responseDate"):
        raise InputError("The address did not answer with OAI-PMH.")
    for refusal in root.iterfind(f"{_OAI}error"):
        if (code := refusal.get("code", "")) == "badResumptionToken":
            raise TokenExpiredError("The repository no longer knows its resumption token.")
        if code != "noRecordsMatch":  # Its own words are left out, since they may repeat the address.
            raise InputError(f"The repository answered {storable(code)[:40]}. Check the set and the metadata prefix.")
    return root


def _marc(entry: Any, identifier: str) -> bytes:
    field = entry.find(f"{_OAI}metadata//{{*}}datafield")
    if field is None:
        field = entry.find(f"{_OAI}metadata//{{*}}leader")
    if field is None:
        if entry.find(f"{_OAI}metadata/*") is not None and entry.find(f"{_OAI}metadata//{{*}}record") is None:
            raise InputError("The repository's records are not MARCXML. Check the metadata prefix.")
        # The import then reports this one record, and the harvest goes on.
        record = etree.Element("record")
        etree.SubElement(record, "leader")
        return etree.tostring(record)
    record = field.getparent()
    namespace = field.tag.rpartition("}")[0] + "}" if "}" in field.tag else ""
    added = etree.SubElement(record, f"{namespace}datafield", tag="035", ind1=" ", ind2=" ")
    etree.SubElement(added, f"{namespace}subfield", code="a").text = PREFIX + identifier
    if later := [each for each in record.iterfind("{*}datafield") if each.get("tag", "") > "035"]:
        later[0].addprevious(added)
    return etree.tostring(record, encoding="utf-8", with_tail=False) + b"\n"
