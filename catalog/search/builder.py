"""What the search page's row-by-row builder offers, and a query as its rows."""

from typing import Any

from catalog.keys import AUTHORITY, BIB
from catalog.search.query import FIELD_OPERATORS, And, CatalogueTerm, FieldTerm, Not, Or, Query, parse
from catalog.search.terms import terms_for
from common.errors import InputError

EXAMPLES = {
    BIB: {
        '856$u contains "ezproxy" and not 949 exists': "Proxied links, in records with no 949",
        'LDR/06 = "a" and (008/35-37 = "ger" or 041$a = "ger")': "Texts in German",
        '6XX$a starts "Lighthouse" and changed >= "30 days ago"': "A subject, in records changed lately",
        '856 42$u matches "^http:"': "Related links that are not https",
        '650 ind2 = "4" and title contains "history"': "Local subjects, with a word of the title",
    },
    AUTHORITY: {
        '100$d matches "-$"': "People with an open date",
        '008/32 = "b"': "Undifferentiated names",
        '4XX exists and not 670 exists and changed >= "30 days ago"': "References with no source, changed lately",
    },
}


def for_page(record_type: str, text: str) -> dict[str, Any]:
    """The data of static/search/builder.js."""
    field = {"label": "MARC field", "operators": FIELD_OPERATORS, "example": "text"}
    terms = {
        name: {"label": each.label, "operators": each.operators, "example": each.example}
        for name, each in terms_for(record_type).items()
    }
    try:
        rows = _rows(parse(text))
    except InputError:
        rows = []
    return {"terms": {"": field, **terms}, "rows": rows if all(row["term"] in ("", *terms) for row in rows) else []}


def _rows(query: Query) -> list[dict[str, Any]]:
    """Empty for a query that needs brackets."""
    rows = []
    for alternative in query.parts if isinstance(query, Or) else [query]:
        for number, part in enumerate(alternative.parts if isinstance(alternative, And) else [alternative]):
            term = part.part if isinstance(part, Not) else part
            if not isinstance(term, FieldTerm | CatalogueTerm):
                return []
            subject = {"term": "", "field": str(term.place)} if isinstance(term, FieldTerm) else {"term": term.name}
            test = {"negated": term is not part, "operator": term.operator, "value": term.value}
            rows.append({"join": "and" if number else "or", **subject, **test})
    return rows
