r"""A MARC record as plain strings, with subfields left unparsed until they are asked for.

>>> record = Record(BIB_LEADER, [("001", "42"), ("245", "10\x1faEmma /\x1fcJane Austen.")])
>>> record.first("001"), record.values("245", "a")
('42', ['Emma /'])
"""

from collections.abc import Iterable

from msgspec import Struct

DELIMITER = "\x1f"
BIB_LEADER = "00000nam a2200000   4500"

# A tag and its content: a control field's value, or two indicators followed by subfields.
Field = tuple[str, str]
# A one-character code and its value.
Subfield = tuple[str, str]


class Record(Struct, gc=False):
    """A 24-character leader and the fields in their order.

    The lengths in the leader mean nothing here: `stored.encode` computes them. To learn whether
    two records are the same, compare their encoded forms.
    """

    leader: str
    fields: list[Field]

    def first(self, tag: str) -> str | None:
        """The content of the first field with this tag."""
        for field_tag, content in self.fields:
            if field_tag == tag:
                return content
        return None

    def contents(self, *tags: str) -> list[str]:
        """The content of every field with one of these tags."""
        return [content for tag, content in self.fields if tag in tags]

    def values(self, tag: str, codes: str) -> list[str]:
        """The values of the subfields with these codes, in every field with this tag."""
        return [value for content in self.contents(tag) for value in values(content, codes)]


def is_control(tag: str) -> bool:
    """Only 00X fields lack indicators and subfields; the readers repair any other that does."""
    return tag.startswith("00")


def subfields(content: str) -> list[Subfield]:
    return [(piece[0], piece[1:]) for piece in content.split(DELIMITER)[1:] if piece]


def values(content: str, codes: str) -> list[str]:
    """The values of the subfields with these codes, in the field's order."""
    return [piece[1:] for piece in content.split(DELIMITER)[1:] if piece and piece[0] in codes]


def first_value(content: str, code: str) -> str | None:
    _, found, rest = content.partition(DELIMITER + code)
    return rest.partition(DELIMITER)[0] if found else None


def data_content(indicators: str, pairs: Iterable[Subfield]) -> str:
    """The content of a data field. Pass text that a person typed through `plain_text` first."""
    return indicators + "".join([f"{DELIMITER}{code}{value}" for code, value in pairs])


_CONTROLS_TO_SPACES = dict.fromkeys([*range(0x20), 0xFFFE, 0xFFFF], " ")


def plain_text(text: str) -> str:
    """Turn the characters that would break a record's structure, or XML, into spaces."""
    return text if text.isprintable() else text.translate(_CONTROLS_TO_SPACES)
