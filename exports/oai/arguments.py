"""Reading an OAI-PMH request: its verb, its arguments and its resumption token."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

import msgspec
from django.core.signing import BadSignature, Signer
from django.http import QueryDict

from exports.oai.formats import FORMATS
from exports.oai.models import WHOLE_FEED

TOKEN = "resumptionToken"
EARLIEST, LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_LIST = ({"metadataPrefix"}, {"from", "until", "set", TOKEN})
# The required and the optional arguments of each.
_VERBS: dict[str, tuple[set[str], set[str]]] = {
    "Identify": (set(), set()),
    "ListMetadataFormats": (set(), {"identifier"}),
    "ListSets": (set(), {TOKEN}),
    "GetRecord": ({"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": _LIST,
    "ListRecords": _LIST,
}
_WORD = r"[A-Za-z0-9_.!~*'()-]{1,100}"
_MOMENT = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}Z)?"
_SYNTAX = {"metadataPrefix": _WORD, "set": f"{_WORD}(:{_WORD}){{0,10}}", "from": _MOMENT, "until": _MOMENT}


class ProtocolError(Exception):
    """One of OAI-PMH's own errors, which is an ordinary answer."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def read(query: QueryDict) -> dict[str, str]:
    """The verb and its arguments, if they are well formed."""
    verbs = query.getlist("verb")
    if len(verbs) != 1 or verbs[0] not in _VERBS:
        raise ProtocolError("badVerb", f"Give one verb: {', '.join(_VERBS)}.")
    required, optional = _VERBS[verbs[0]]
    given = {name: values[0] for name, values in query.lists()}
    names = given.keys() - {"verb"}
    if not names <= required | optional:
        raise _bad(f"{verbs[0]} takes {', '.join(sorted(required | optional)) or 'no arguments'}.")
    if TOKEN in names and len(names) > 1:
        raise _bad(f"A {TOKEN} goes with no other argument.")
    if TOKEN not in names and (missing := required - names):
        raise _bad(f"{verbs[0]} needs {' and '.join(sorted(missing))}.")
    for name in names:
        if len(query.getlist(name)) > 1:
            raise _bad(f"Give {name} only once.")
        if not re.fullmatch(_SYNTAX.get(name, "(?s).+"), given[name]):
            raise _bad(f"The value of {name} is not well formed.")
    _period(given)
    return given


def _bad(message: str) -> ProtocolError:
    return ProtocolError("badArgument", message)


def _period(given: dict[str, str]) -> tuple[datetime, datetime]:
    """The first and the last microsecond that are asked for."""
    try:
        moments = {name: datetime.fromisoformat(given[name]) for name in ("from", "until") if name in given}
    except ValueError:
        raise _bad("There is no such date.") from None
    if len({len(given[name]) for name in moments}) > 1:
        raise _bad("Give from and until both as days, or both to the second.")
    first, last = moments.get("from", EARLIEST).replace(tzinfo=UTC), LATEST
    if "until" in moments:
        length = timedelta(seconds=1) if "T" in given["until"] else timedelta(days=1)
        last = moments["until"].replace(tzinfo=UTC) + (length - timedelta.resolution)
    if first > last:
        raise _bad("from is later than until.")
    return first, last


def checked_prefix(prefix: str) -> str:
    if prefix not in FORMATS:
        raise ProtocolError("cannotDisseminateFormat", f"The formats are {' and '.join(FORMATS)}.")
    return prefix


class Position(NamedTuple):
    """A place in a list, which is all that a token holds. The list goes on after this stamp and item."""

    prefix: str
    spec: str
    until: datetime
    stamp: datetime
    item_id: int = 0
    # The rest are for the feed's page: how many live and deleted records have been sent, and to which harvest.
    records: int = 0
    deleted: int = 0
    harvest: int = 0

    @classmethod
    def of(cls, given: dict[str, str], feed_id: int) -> Self:
        if TOKEN not in given:
            first, last = _period(given)
            return cls(checked_prefix(given["metadataPrefix"]), given.get("set", WHOLE_FEED), last, first)
        with suppress(BadSignature, msgspec.ValidationError):
            return msgspec.convert(_signer(feed_id, given["verb"]).unsign_object(given[TOKEN]), cls)
        raise ProtocolError("badResumptionToken", f"This feed gave no such token for {given['verb']}.")

    def token(self, feed_id: int, verb: str) -> str:
        return _signer(feed_id, verb).sign_object(msgspec.to_builtins(self))


def _signer(feed_id: int, verb: str) -> Signer:
    # With a full stop, a token needs no escaping in an address, which some harvesters forget.
    return Signer(salt=f"oai {feed_id} {verb}", sep=".")
