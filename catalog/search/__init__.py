"""Finding records: by words, identifiers and filters, or by browsing headings (`browse`)."""

from catalog.search.keywords import DELETED, EITHER, LIVE, SCOPES, Search

__all__ = ["DELETED", "EITHER", "LIVE", "SCOPES", "Search"]
