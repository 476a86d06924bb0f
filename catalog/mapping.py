"""Declarative rules that map MARC to an instance or an authority, and say what search indexes.

A rule names a property, a source in cataloguers' notation and the kind of value that it gives:

    Rule("identifiers", "020 $a", "ISBN", each=True)

Records are mapped when they are shown, so a changed rule takes effect at once, apart from its
search zone, which applies as records are written.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from catalog.marc.record import DELIMITER, Record, subfields
from catalog.marc.scripts import ALTERNATE_SCRIPT, routed_tag

LEADER = "LDR"

_SOURCE = re.compile(r"(?P<tags>\w{3}(?: \w{3})*)(?: \$(?P<codes>[a-z0-9]+)|/(?P<first>\d\d)(?:-(?P<last>\d\d))?)?")


class Value(NamedTuple):
    text: str
    kind: str = ""
    # Further named parts, such as a contributor's role or a link's public note.
    details: tuple[tuple[str, str], ...] = ()


Mapped = dict[str, list[Value]]


@dataclass
class Rule:
    name: str
    source: str
    # What the value is, or a function of the tag, the content and the text that says so.
    kind: str | Callable[[str, str, str], str] = ""
    # Whether each subfield is a value; otherwise a field's subfields are joined into one.
    each: bool = False
    # Labels for the codes at fixed positions. Any other code gives no value.
    codes: dict[str, str] | None = None
    # A label and the subfields for each further part of the value.
    details: dict[str, str] = field(default_factory=dict)
    # A function of the field's content that gives the text, in place of joined subfields.
    text: Callable[[str], str] | None = None
    # Whether closing punctuation belongs to the value, as in a web address.
    verbatim: bool = False
    zone: str = ""

    def __post_init__(self) -> None:
        source = _SOURCE.fullmatch(self.source)
        if not source:
            raise ValueError(f"The rule for {self.name} has an unreadable source: {self.source}")
        self.tags = source["tags"].split()
        self.subfields = source["codes"] or ""
        self.positions = slice(None)
        if source["first"]:
            self.positions = slice(int(source["first"]), int(source["last"] or source["first"]) + 1)

    def values(self, tag: str, content: str) -> list[Value]:
        if self.text:
            texts = [self.text(content)]
        elif self.subfields:
            texts = _chosen(content, self.subfields)
            texts = texts if self.each else [" ".join(texts)]
        else:
            code = content[self.positions]
            texts = [self.codes.get(code, "") if self.codes else code.strip(" |")]
        details = tuple(
            (label, text) for label, codes in self.details.items() if (text := tidy(" ".join(_chosen(content, codes))))
        )
        return [
            Value(text, self.kind(tag, content, text) if callable(self.kind) else self.kind, details)
            for text in (texts if self.verbatim else map(tidy, texts))
            if text
        ]


def subfield_finder(codes: str) -> Callable[[str], list[str]]:
    """A function from a field's content to the values of these subfields, for work done on every record."""
    return re.compile(f"{DELIMITER}[{re.escape(codes)}]([^{DELIMITER}]*)").findall


def _chosen(content: str, codes: str) -> list[str]:
    return [value.strip() for code, value in subfields(content) if code in codes]


def tidy(text: str) -> str:
    """Composed text without the punctuation that only led on to the next subfield."""
    return unicodedata.normalize("NFC", text.strip().rstrip(" /:;,="))


class Mapping:
    """Rules compiled for lookup by tag."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self.names: list[str] = []
        zone_codes: dict[tuple[str, str], str] = defaultdict(str)
        for rule in rules:
            self.names.append(rule.name)
            for tag in rule.tags:
                self._rules[tag].append(rule)
                if rule.zone:
                    zone_codes[tag, rule.zone] += rule.subfields
        # By tag: each zone that the field feeds, and a function that finds its texts.
        self.searched: dict[str, list[tuple[str, Callable[[str], list[str]]]]] = {}
        for (tag, zone), codes in zone_codes.items():
            self.searched.setdefault(tag, []).append((zone, subfield_finder(codes)))

    def apply(self, record: Record) -> Mapped:
        """Every property that has values, in the order of the rules."""
        mapped: Mapped = {name: [] for name in self.names}
        for field_tag, content in [(LEADER, record.leader), *record.fields]:
            tag = routed_tag(content) if field_tag == ALTERNATE_SCRIPT else field_tag
            for rule in self._rules.get(tag, ()):
                mapped[rule.name] += rule.values(tag, content)
        return {name: list(dict.fromkeys(values)) for name, values in mapped.items() if values}
