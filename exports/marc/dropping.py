"""Leaving fields out of exported records."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from catalog.marc import stored
from catalog.marc.record import Record
from catalog.marc.scripts import ALTERNATE_SCRIPT, routed_tag
from common.errors import InputError

WILDCARD = "X"
_OTHER_WILDCARDS = str.maketrans("*?._", WILDCARD * 4)


def parse_tags(text: str) -> list[str]:
    """`590, 9xx 85*` gives 590, 9XX and 85X. A closing `*` stands for the rest of the tag."""
    tags = []
    for word in re.findall(r"[^\s,;]+", text):
        tag = (word.ljust(3, "*") if word.endswith("*") else word).upper().translate(_OTHER_WILDCARDS)
        if not re.fullmatch("[0-9A-Z]{3}", tag):
            raise InputError(f"“{word[:20]}” is not a tag. Write tags like 590, or like 9XX for a range.")
        if tag in (WILDCARD * 3, "LDR"):
            raise InputError(f"A record cannot do without what “{word}” stands for.")
        tags.append(tag)
    return list(dict.fromkeys(tags))


def dropper(tags: Sequence[str], *, identifiers: bool) -> Callable[[bytes], bytes] | None:
    """A function from stored bytes to stored bytes without those fields and their 880s; None if it drops nothing."""
    if not tags:
        return stored.remove_identifiers if identifiers else None
    pattern = re.compile("|".join(tags).replace(WILDCARD, "."), re.IGNORECASE)
    is_kept = cache(lambda tag: not pattern.fullmatch(tag))

    def drop(data: bytes) -> bytes:
        if identifiers:
            data = stored.remove_identifiers(data)
        record = stored.decode(data)
        kept = [
            (tag, content)
            for tag, content in record.fields
            if is_kept(tag) and (tag != ALTERNATE_SCRIPT or is_kept(routed_tag(content)))
        ]
        return data if len(kept) == len(record.fields) else stored.encode(Record(record.leader, kept))

    return drop
