"""FOLIO's `titleSearchFilters`, as our title search."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import QueryDict

from holdings.search import TitleSearch

_TEXTS = {"name": "title", "isxn": "isxn", "publisher": "publisher", "subject": "subject"}
_CHOICES = ("selected", "type")
_LISTS = {"tags": "tag", "access-type": "access_status"}
# Of a page's query string, but with no bearing on which titles match.
_PAGING = ("page", "count", "sort", "offset")


def title_search(filters: str) -> TitleSearch:
    """Raises ValidationError on a filter that cannot be honoured."""
    data: dict[str, Any] = {}
    given = QueryDict(filters.removeprefix("?"), mutable=True)
    # The page's “Search in” box, which is sent even with no search. It says where to look for `q`.
    field = given.pop("searchfield", [""])[-1] or "name"
    field = "name" if field == "title" else field
    if field not in _TEXTS:
        raise ValidationError(f"The searchfield “{field}” is not supported.")
    for key, values in given.lists():
        name = {"q": field, "name": "name"}.get(key) or key.removeprefix("filter[").removesuffix("[]").removesuffix("]")
        if key in _PAGING:
            continue
        if not (key in ("q", "name") or key.startswith("filter[")) or name not in (*_TEXTS, *_CHOICES, *_LISTS):
            raise ValidationError(f"The title filter “{key}” is not supported.")
        if name in _LISTS:
            data[_LISTS[name]] = values
        elif len(set(values)) > 1:
            raise ValidationError(f"The title filter “{key}” can be given only once.")
        elif name in _CHOICES:
            data[name] = "" if values[0].lower() == "all" else values[0].lower()
        elif values[0] and "q" in data and (data["q"], data["field"]) != (values[0], _TEXTS[name]):
            raise ValidationError(f"The title filter “{key}” cannot join another text search.")
        elif values[0]:
            data |= {"q": values[0], "field": _TEXTS[name]}
    search = TitleSearch(data)
    search.criteria()
    return search
