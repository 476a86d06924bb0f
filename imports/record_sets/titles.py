"""Bibs and the knowledge base's titles, which are the same thing if they share an ISSN or ISBN."""

from collections.abc import Iterator

from django.db.models import QuerySet

from catalog.keys import BIB, STOCK_SPECS
from catalog.marc import record as marc
from catalog.models import Record
from catalog.store import lookups
from holdings.columns import VALUE_SEPARATOR
from holdings.identifiers import identifier_key
from holdings.models import Holding
from holdings.search import with_identifiers

# A bib for the online form often has the print number in $z or $l, and a title list gives both.
_SPECS = [spec for spec in STOCK_SPECS[BIB] if spec.tag in ("020", "022")]
MOST_SHOWN = 20


def identifiers_of(bib: marc.Record) -> dict[int, str]:
    """By the key that the knowledge base gives each."""
    return {key: value for spec in _SPECS for value in spec.values(bib) if (key := identifier_key(value))}


def titles_for(bib: Record) -> QuerySet[Holding]:
    ids = with_identifiers(keys) if (keys := identifiers_of(bib.parsed())) else []
    titles = Holding.objects.filter(pk__in=ids, withdrawn=False).select_related("package")
    return titles.only("publication_title", "package__name").order_by("package__name", "pk")[:MOST_SHOWN]


def bibs_for(title: Holding) -> QuerySet[Record]:
    ids = [each for found in lookups.find_keys(_match_keys(title)).values() for each in found]
    return Record.objects.live().filter(id__in=ids).only("label", "record_type").order_by("id")[:MOST_SHOWN]


def _match_keys(title: Holding) -> Iterator[str]:
    for tag, cells in (("020", (title.isbn_print, title.isbn_online)), ("022", (title.issn_print, title.issn_online))):
        texts = [text for cell in cells for text in cell.split(VALUE_SEPARATOR)]
        for spec in (each for each in _SPECS if each.tag == tag):
            yield from (spec.key(BIB, value) for text in texts if (value := spec.normalise(text)))
