"""What every list shares. Its search form, table and pager are drawn like this:

    {% include "common/search_form.html" with form=search label="Packages" shown="q" %}
    {% table package in page %}
      {% column "Package" %}<a href="{{ package.get_absolute_url }}">{{ package }}</a>{% endcolumn %}
      {% column "Titles" "number" %}{{ package.title_count }}{% endcolumn %}
    {% endtable %}
    {% include "common/pager.html" with noun="package" %}

A column is declared once, for its heading, its cells and their labels on a phone. The first row gives the headings, so
an {% if %} around a column must not depend on the row.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

from django import forms, template
from django.db.models import Model, Q, QuerySet
from django.http import QueryDict
from django.template.base import FilterExpression, NodeList, Parser, Token
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from common.text import fold

Row = TypeVar("Row", bound=Model)

register = template.Library()


class TextSearch(forms.Form):
    """The search form of a list that needs only a box."""

    q = forms.CharField(required=False, max_length=500, widget=forms.SearchInput)

    def __init__(self, data: QueryDict, label: str = "Name") -> None:
        super().__init__(data)
        self.fields["q"].label = label

    def narrow(self, rows: QuerySet[Row], *columns: str) -> QuerySet[Row]:
        """The rows that have each word in one of these columns."""
        if not self.is_valid():
            return rows.none()
        for word in self.cleaned_data["q"].split():
            rows = rows.filter(Q(*((f"{name}__icontains", word) for name in columns), _connector=Q.OR))
        return rows

    def fits(self, *texts: str) -> bool:
        """Whether these have each word, ignoring case and accents. For a list that is not a queryset."""
        held = fold(" ".join(texts))
        return self.is_valid() and all(word in held for word in fold(self.cleaned_data["q"]).split())


@register.simple_tag
def search_fields(form: forms.BaseForm, shown: str, apart: str) -> dict[str, Any]:
    """The form's fields as common/search_form.html lays them out. One with nothing to choose from is left out."""
    fields = [field for field in form.visible_fields() if field.name not in apart.split()]
    folded = [field for field in fields if shown and field.name not in shown.split()]
    return {
        "shown": [field for field in fields if field not in folded],
        "folded": sorted(filter(_offers_a_choice, folded), key=lambda field: field.use_fieldset),
        "is_open": any(field.data or field.errors for field in folded),
    }


def _offers_a_choice(field: forms.BoundField) -> bool:
    return bool(field.data) or not field.use_fieldset or any(field.field.widget.choices)


@register.filter
def is_search(query: QueryDict) -> bool:
    """Whether a query string does more than turn the page."""
    return any(value for name, value in query.items() if name not in ("before", "after"))


@dataclass
class Column:
    heading: str
    style: str
    ticks: str
    header: str


class TableNode(template.Node):
    def __init__(self, names: list[str], rows: FilterExpression, style: str, nodelist: NodeList) -> None:
        self.names, self.rows, self.style, self.nodelist = names, rows, style, nodelist

    def render(self, context: template.Context) -> str:
        assert context.template
        first: list[Column] = []
        rows = []
        for row in self.rows.resolve(context) or ():
            columns: list[Column] = []
            values = dict(zip(self.names, row if len(self.names) > 1 else [row], strict=True))
            with context.push(values, table_columns=columns):
                rows.append(self.nodelist.render(context))
            first = first or columns
        if not rows:
            return ""
        with context.push(columns=first, table_rows=rows, style=self.style):
            return context.template.engine.get_template("common/table.html").render(context)


@register.tag
def table(parser: Parser, token: Token) -> TableNode:
    """It loops as {% for %} does. Further classes may follow, as in {% table name, count in rows compact %}."""
    names, _, rest = token.contents.removeprefix("table ").partition(" in ")
    rows, _, style = rest.partition(" ")
    nodelist = parser.parse(["endtable"])
    parser.delete_first_token()
    return TableNode(names.replace(",", " ").split(), parser.compile_filter(rows), style, nodelist)


@register.simple_block_tag(takes_context=True)
def column(
    context: template.Context,
    content: str,
    heading: str,
    style: str = "",
    *,
    labelled: bool | None = None,
    ticks: str = "",
    header: str = "",
) -> str:
    """`style` is the cells' class. That of `actions` hides the heading.

    `ticks` names the checkboxes that one in the heading ticks, and `header` a template to draw in the heading's place.
    Unless `labelled` says otherwise, a phone labels each cell but the row's first, its tick and its actions.
    """
    columns: list[Column] = context["table_columns"]
    if labelled is None:
        labelled = style != "actions" and not all(each.ticks for each in columns)
    columns.append(Column(heading, style := "tick" if ticks else style, ticks, header))
    label = format_html(' data-label="{}"', heading) if labelled else ""
    content = "" if content.isspace() else content  # A phone hides an empty cell.
    return format_html("<td{}{}>{}</td>", style and format_html(' class="{}"', style), label, mark_safe(content))
