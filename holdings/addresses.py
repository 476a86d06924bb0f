"""The address that a reader follows: the source's, with its placeholders filled, and perhaps through a proxy."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

# In a proxy's pattern. The first is HoldingsIQ's name for it.
TARGET, ENCODED_TARGET = "{targetURL}", "{encodedURL}"
PLACEHOLDER = re.compile(r"\[\[[^\[\]]+\]\]")


class Token(NamedTuple):
    """The library's value for a placeholder such as [[SiteID]]. Its name may be blank."""

    name: str
    value: str


def fill(address: str, tokens: Sequence[Token]) -> str:
    """Fill each placeholder from the first token of its name. An unnamed token fills a sole remaining one."""
    if "[[" not in address:
        return address
    values = {_bare(name): quote(value, safe=":/@%") for name, value in reversed(tokens) if value}
    unnamed = {_bare(found) for found in PLACEHOLDER.findall(address)} - values.keys()
    if len(unnamed) == 1 and "" in values:
        values[unnamed.pop()] = values[""]
    return PLACEHOLDER.sub(lambda found: values.get(_bare(found[0]), found[0]), address)


def _bare(name: str) -> str:
    return name.strip("[] ").casefold()


def through_proxy(address: str, pattern: str) -> str:
    """An address that already goes through the proxy stays as it is."""
    is_encoded = ENCODED_TARGET in pattern
    before, _, after = pattern.partition(ENCODED_TARGET if is_encoded else TARGET)
    if address.startswith(before):
        return address
    return before + (quote(address, safe="") if is_encoded else address) + after
