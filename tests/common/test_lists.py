from django import forms
from django.http import QueryDict
from django.template import Context, Template
from django.template.loader import render_to_string
from lxml import html

from accounts.models import User
from common.lists import TextSearch


def test_a_column_gives_its_heading_its_cells_and_their_labels():
    template = Template(
        "{% table name, count in rows %}"
        '{% column "Tick all" ticks="row" %}x{% endcolumn %}'
        '{% column "Name" %}{{ name }}{% endcolumn %}'
        '{% if no %}{% column "Secret" %}{% endcolumn %}{% endif %}'
        '{% column "Titles" "number" %}{{ count }}{% endcolumn %}'
        "{% endtable %}"
    )

    table = html.fromstring(template.render(Context({"rows": [("<b>", 1), ("c", 2)]})))

    assert [each.text or each[0].get("data-tick-all") for each in table.xpath("//th")] == ["row", "Name", "Titles"]
    assert [[(cell.text, cell.get("data-label")) for cell in row] for row in table.xpath("//tbody/tr")] == [
        [("x", None), ("<b>", None), ("1", "Titles")],
        [("x", None), ("c", None), ("2", "Titles")],
    ]
    assert template.render(Context({"rows": []})) == ""


def test_folded_filters_open_when_one_is_used(rf):
    class Search(forms.Form):
        q = forms.CharField(required=False)
        year = forms.IntegerField(required=False)
        tag = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def drawn(query):
        request = rf.get(f"/?{query}")
        context = {"form": Search(request.GET), "shown": "q", "request": request}
        page = html.fromstring(render_to_string("common/search_form.html", context))
        return page.xpath("//details//label/text() | //legend"), bool(page.xpath("//@open")), page.xpath("//a/text()")

    assert drawn("after=x") == (["Year"], False, [])
    assert drawn("q=a") == (["Year"], False, ["Clear"])
    assert drawn("year=1") == (["Year"], True, ["Clear"])


def test_a_text_search_needs_each_word_in_some_column(db):
    for username, name in {"ann": "Ann Lee", "lee": "Lee Chan", "bo": "Bo"}.items():
        User.objects.create(username=username, name=name)

    def found(query):
        return sorted(
            each.username for each in TextSearch(QueryDict(query)).narrow(User.objects.all(), "username", "name")
        )

    assert [found(query) for query in ("", "q=LEE", "q=lee+ann", "q=%00")] == [
        ["ann", "bo", "lee"],
        ["ann", "lee"],
        ["ann"],
        [],
    ]
