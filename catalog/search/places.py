"""Places in a record, as cataloguers write them: `245$a`, `6XX`, `856 4#$u`, `856 ind2`, `008/35-37`, `LDR/06`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from catalog.keys import ANY
from catalog.marc.record import DELIMITER, Record, is_control, values
from common.errors import InputError

LEADER = "LDR"
BLANKS = "#\\_"

_WRITTEN = re.compile(
    r"""(?P<tag>(?i:LDR|[0-9X]{3})|[0-9A-Z]{3})
    (?:\ ?/(?P<first>[0-9]{1,2})(?:-(?P<last>[0-9]{1,2}))?
      |\ ?(?i:ind)(?P<indicator>[12])
      |(?:\ (?P<indicators>[0-9a-z*\#\\_]{2}))?(?P<codes>(?:\ ?\$[0-9a-zA-Z]+)*)
    )""",
    re.VERBOSE,
)


def is_a_name(text: str) -> bool:
    """Such as `title` or `job`, as against a place or a mistyped one."""
    return bool(re.fullmatch("[A-Za-z_ ]+", text)) and not _WRITTEN.fullmatch(text)


@dataclass(frozen=True)
class Place:
    tag: str
    codes: str = ""
    ind1: str = ANY
    ind2: str = ANY
    # Characters of the leader or a control field, or one indicator of a data field.
    span: tuple[int, int] | None = None

    @classmethod
    def parse(cls, text: str) -> "Place":
        written = _WRITTEN.fullmatch(" ".join(text.split()))
        if not written:
            raise InputError(f"“{text}” is not a field. Write one as 245$a, 6XX, 856 4#$u, 856 ind2 or 008/35-37.")
        tag = written["tag"].upper().replace("000", LEADER)
        is_fixed = tag == LEADER or is_control(tag)
        if written["first"]:
            first, last = int(written["first"]), int(written["last"] or written["first"])
            if not is_fixed:
                raise InputError(f"{tag} has no fixed positions. Only the leader and 00X fields do.")
            if last < first or (tag == LEADER and last > 23):
                raise InputError(f"{tag} has no positions {first:02} to {last:02}.")
            return cls(tag, span=(first, last + 1))
        if is_fixed and (written["indicator"] or written["indicators"] or written["codes"]):
            raise InputError(f"{tag} has no indicators or subfields. Name its positions, as in {tag}/06.")
        if written["indicator"]:
            return cls(tag, span=(int(written["indicator"]) - 1, int(written["indicator"])))
        ind1, ind2 = (" " if each in BLANKS else each for each in written["indicators"] or ANY * 2)
        return cls(tag, re.sub("[ $]", "", written["codes"]).lower(), ind1, ind2)

    def __str__(self) -> str:
        if self.span and not self.is_fixed:
            return f"{self.tag} ind{self.span[1]}"
        if self.span:
            first, last = self.span[0], self.span[1] - 1
            return f"{self.tag}/{first:02}" + (f"-{last:02}" if last > first else "")
        indicators = f" {(self.ind1 + self.ind2).replace(' ', '#')}".removesuffix(" " + ANY * 2)
        return self.tag + indicators + (f"${self.codes}" if self.codes else "")

    @property
    def is_fixed(self) -> bool:
        return self.tag == LEADER or is_control(self.tag)

    def contents(self, record: Record) -> list[str]:
        """Of the fields whose tag and indicators fit."""
        wanted = self.tag
        if wanted == LEADER:
            return [record.leader]
        if "X" in wanted:
            takes_control = self.is_fixed or self == Place(wanted)
            found = [content for tag, content in record.fields if _fits(wanted, tag, takes_control)]
        else:
            found = [content for tag, content in record.fields if tag == wanted]
        if self.ind1 == self.ind2 == ANY:
            return found
        return [content for content in found if self.ind1 in (ANY, content[:1]) and self.ind2 in (ANY, content[1:2])]

    def values(self, record: Record) -> list[str]:
        """Each subfield that is named, or else each field's text."""
        if self.codes:
            return [value for content in self.contents(record) for value in values(content, self.codes)]
        return self.texts(record)

    def texts(self, record: Record) -> list[str]:
        """One text for each field, with a space between its subfields."""
        contents = self.contents(record)
        if self.span:
            start, end = self.span
            return [content[start:end] for content in contents if len(content) >= end]
        if self.codes:
            return [" ".join(found) for content in contents if (found := values(content, self.codes))]
        return [
            " ".join([piece[1:] for piece in content.split(DELIMITER)[1:]]) if DELIMITER in content else content
            for content in contents
        ]


@lru_cache(maxsize=8192)
def _fits(pattern: str, tag: str, takes_control: bool) -> bool:
    fits = all(wanted == got or (wanted == "X" and got.isdigit()) for wanted, got in zip(pattern, tag, strict=False))
    return fits and (takes_control or not is_control(tag))
