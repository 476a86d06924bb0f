import pytest
from django.core.exceptions import ValidationError

from exports.folio.title_filters import title_search
from holdings.annotating import tag
from holdings.models import Holding
from holdings.search import TitleSearch
from tests.holdings.factories import holding, make_package


def test_folio_filters_go_through_the_same_search(db):
    package = make_package(rows=["Cell Biology", "Marine Biology", "Optics"])
    for title in ("Cell Biology", "Optics"):
        tag(holding(package, title), add=["Core"])

    search = title_search("filter[name]=bio&filter[type]=all&filter[tags]=Core&filter[tags]=X&page=2")

    assert search.describe() == "Title: “bio”; Tags: Core or X"
    for each in (search, TitleSearch(search.query_string())):
        assert list(map(str, each.filter(Holding.objects.all()))) == ["Cell Biology"]


@pytest.mark.parametrize(
    ("filters", "meaning"),
    [
        ("searchfield=title", ""),
        ("searchfield=title&filter[name]=bio&sort=name", "Title: “bio”"),
        ("searchfield=name&q=bio&filter[name]=bio", "Title: “bio”"),
        ("searchfield=publisher&q=Wiley", "Publisher: “Wiley”"),
        ("name=bio", "Title: “bio”"),
    ],
)
def test_what_folios_own_page_sends_is_understood(db, filters, meaning):
    assert title_search(filters).describe() == meaning


@pytest.mark.parametrize(
    ("filters", "named"),
    [
        ("filter[name]=*&InvalidFilter", "InvalidFilter"),
        ("filter[name]=a&filter[subject]=b", "filter[subject]"),
        ("filter[selected]=true&filter[selected]=false", "filter[selected]"),
        ("searchfield=author&q=a", "author"),
        ("filter[type]=scroll", "scroll"),
        ("filter[isxn]=0092", "whole ISSN"),
    ],
)
def test_a_filter_that_cannot_be_honoured_is_refused_by_name(db, filters, named):
    with pytest.raises(ValidationError) as refusal:
        title_search(filters)
    assert named in " ".join(refusal.value.messages)
