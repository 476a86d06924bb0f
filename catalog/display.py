"""Records as the pages show them."""

from catalog import words
from catalog.mapping import Mapped, Value
from catalog.models import Record
from catalog.rules import map_record

_LISTED_IDENTIFIERS = ("ISSN", "ISBN", "OCLC", "LCCN", "Control number")


def web_addresses(mapped: Mapped) -> set[str]:
    """The links that are safe to make clickable."""
    return {link.text for link in mapped.get("links", ()) if link.text.lower().startswith(("http://", "https://"))}


class Hit:
    """A line of search results."""

    def __init__(self, record: Record, searched_for: str) -> None:
        self.record = record
        self.mapped = map_record(record.parsed(), record.record_type)
        self._searched_for = searched_for

    def identifier(self) -> Value | None:
        listed = [value for value in self.mapped.get("identifiers", ()) if value.kind in _LISTED_IDENTIFIERS]
        return min(listed, key=lambda value: _LISTED_IDENTIFIERS.index(value.kind), default=None)

    def found_by(self) -> Value | None:
        """The reference that explains why an authority was found, when its heading does not."""
        references = [*self.mapped.get("see_from", ()), *self.mapped.get("see_also", ())]
        texts = [self._searched_for, self.record.label, *(reference.text for reference in references)]
        wanted, heading, *others = words.zone_words(texts)
        missing = wanted - heading
        return next((each for each, its in zip(references, others, strict=True) if missing and missing <= its), None)
