"""The title search and the package search. Pages, exports, streams and the API all filter with these.

search = TitleSearch("q=biology&type=journal&tag=Core")
if search.is_valid():
    holdings = search.filter(package.holdings.all())
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import urlencode

from django import forms
from django.contrib.postgres.expressions import ArraySubquery
from django.core.exceptions import ValidationError
from django.db.models import BigIntegerField, BooleanField, F, Func, Q, QuerySet
from django.db.models.functions import Lower
from django.http import QueryDict

from common.bulk import fetch
from common.text import fold
from holdings.effective import EFFECTIVE
from holdings.identifiers import identifier_key
from holdings.models import AccessStatusType, Holding, LocalData, Package, ResourceType, Tag
from holdings.terms import PUBLISHER, RESOURCE_TYPE, SUBJECT, TITLE, matches, terms_query, words

Holdings = TypeVar("Holdings", bound=QuerySet[Holding])

_FEW = 10_000
_SEARCHED = {
    "title": (TITLE, ("terms", "detail_terms")),
    "publisher": (PUBLISHER, ("terms",)),
    "subject": (SUBJECT, ("detail_terms",)),
}


class NamesField(forms.MultipleChoiceField):
    """Names of which any may match. An unknown one is not an error, and matches nothing."""

    widget = forms.CheckboxSelectMultiple

    def to_python(self, value: Any) -> list[str]:
        return [name.strip() for name in super().to_python(value) or () if name.strip()]

    def valid_value(self, value: str) -> bool:
        return "\0" not in value


def _choices(model: type[Tag] | type[AccessStatusType]) -> list[tuple[str, str]]:
    return [(name, name) for name in model.objects.values_list("name", flat=True)]


def _named(model: type[Tag] | type[AccessStatusType], names: Iterable[str]) -> QuerySet[Any]:
    names = list(names)
    either = Q(name__in=names) | Q(lower__in=[name.lower() for name in names])
    return model.objects.alias(lower=Lower("name")).filter(either)


class Search(forms.Form):
    """What both searches share. It takes a query string, a QueryDict or a dict, and ignores other keys."""

    q = forms.CharField(label="Search for", required=False, max_length=500, widget=forms.SearchInput)
    selected = forms.ChoiceField(
        label="Selection status",
        required=False,
        choices=[("", "All"), ("true", "Selected"), ("false", "Not selected")],
    )
    tag = NamesField(label="Tags", required=False, choices=lambda: _choices(Tag))
    access_status = NamesField(label="Access status", required=False, choices=lambda: _choices(AccessStatusType))

    def __init__(self, data: str | Mapping[str, Any] = "", **kwargs: Any) -> None:
        if not isinstance(data, str | QueryDict):
            plain = {key: str(v).lower() if isinstance(v, bool) else v for key, v in data.items()}
            data = urlencode({key: value for key, value in plain.items() if value is not None}, doseq=True)
        super().__init__(QueryDict(data.removeprefix("?")) if isinstance(data, str) else data, **kwargs)

    def criteria(self) -> dict[str, Any]:
        """The values that narrow the search. Raises ValidationError if any is wrong."""
        if not self.is_valid():
            raise ValidationError(self.errors.as_data())
        return {name: value for name, value in self.cleaned_data.items() if value}

    def query_string(self) -> str:
        return urlencode(self.criteria(), doseq=True)

    def describe(self) -> str:
        """The search in words, or "" if it matches everything."""
        criteria = self.criteria()
        within = self._shown("field", criteria.pop("field", "title")) if "field" in self.fields else "Name"
        parts = [f"{within}: “{criteria.pop('q')}”"] if "q" in criteria else []
        parts += [f"{self.fields[name].label}: {self._shown(name, value)}" for name, value in criteria.items()]
        return "; ".join(parts)

    def _shown(self, name: str, value: str | list[str]) -> str:
        if isinstance(value, list):
            return " or ".join(value)
        return str(dict(getattr(self.fields[name], "choices", ())).get(value, value))


class TitleSearch(Search):
    field = forms.ChoiceField(
        label="Search in",
        required=False,
        choices=[
            ("title", "Title"),
            ("isxn", "ISSN/ISBN"),
            ("publisher", "Publisher"),
            ("subject", "Subject"),
        ],
    )
    type = forms.ChoiceField(label="Publication type", required=False, choices=[("", "All"), *ResourceType.choices])

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not data.get("q", "").strip("*"):
            data["q"] = data["field"] = ""
        elif data.get("field") == "isxn" and identifier_key(data["q"]) is None:
            self.add_error("q", "Enter a whole ISSN or ISBN, such as 0028-0836 or 978-1-4051-7784-9.")
        return data

    def filter(self, holdings: Holdings) -> Holdings:
        """Those of the holdings that match and are not withdrawn."""
        criteria = self.criteria()
        holdings = holdings.filter(withdrawn=False)
        if text := criteria.get("q"):
            holdings = holdings.filter(text_condition(criteria.get("field", "title"), text))
        if resource_type := criteria.get("type"):
            holdings = holdings.filter(matches("terms", f"'{RESOURCE_TYPE}{resource_type}'"))
        if tags := criteria.get("tag"):
            holdings = holdings.filter(local__tags__overlap=_tag_names(tags))
        if statuses := criteria.get("access_status"):
            holdings = holdings.filter(local__access_status__in=_named(AccessStatusType, statuses))
        if selected := criteria.get("selected"):
            holdings = (_narrowed_to_selected if selected == "true" else _narrowed_to_unselected)(holdings)
            holdings = holdings.alias(is_selected=EFFECTIVE["selected"]).filter(is_selected=selected == "true")
        return holdings


def _tag_names(typed: Iterable[str]) -> list[str]:
    return [*typed, *_named(Tag, typed).values_list("name", flat=True)]


def text_condition(field: str, text: str) -> Q:
    # People paste an ISSN into whichever box is in front of them.
    if field in ("title", "isxn") and (key := identifier_key(text)):
        return Q(pk__in=with_identifiers([key]))
    mark, columns = _SEARCHED[field]
    query = terms_query(mark, text)
    condition = Q(*(matches(column, query) for column in columns), _connector=Q.OR) if query else Q()
    if field != "title":
        return condition or Q(pk=None)
    phrase = text.strip('"“”')
    if not query or (text[0] in '"“' and text[-1] in '"”'):
        condition &= Q(sort_title__contains=fold(phrase))
    return condition


# The planner has no statistics for these indexes. OFFSET 0 is an optimisation fence: one look-up for each key.
_WITH_IDENTIFIERS = """
    SELECT DISTINCT id FROM unnest(%s::int8[]) wanted, LATERAL (
        SELECT id FROM holdings_holding WHERE identifier_keys[1] = wanted
        UNION ALL SELECT id FROM holdings_holding WHERE identifier_keys[2] = wanted
        UNION ALL SELECT id FROM holdings_holding
            WHERE identifier_keys[3] IS NOT NULL AND identifier_keys @> ARRAY[wanted]
        UNION ALL SELECT holding_id FROM holdings_holdingdetails WHERE identifier_keys @> ARRAY[wanted]
        OFFSET 0
    ) found
"""


def with_identifiers(keys: Iterable[int]) -> list[int]:
    """The ids of the holdings with any of these ISSNs or ISBNs."""
    return [pk for (pk,) in fetch(_WITH_IDENTIFIERS, [list(keys)])]


def _narrowed_to_selected(holdings: Holdings) -> Holdings:
    """Where a large package is not selected, pass it over instead of testing every title."""
    if not Package.objects.filter(selected=False, title_count__gt=_FEW).exists():
        return holdings
    packages = Package.objects.filter(selected=True).values_list("pk", flat=True)
    by_hand = LocalData.objects.filter(selected=True).values_list("holding", flat=True)
    return holdings.filter(Q(package__in=list(packages)) | Q(pk__in=list(by_hand)))


def _narrowed_to_unselected(holdings: Holdings) -> Holdings:
    """Where few titles can be unselected, fetch just those by id instead of testing every title."""
    ids = holdings.order_by().values("pk")
    packages = list(Package.objects.filter(selected=False, row_count__gt=0).values_list("pk", flat=True))
    by_hand = LocalData.objects.filter(selected=False).values("holding")
    candidates = ids.filter(held=False).union(ids.filter(package__in=packages), by_hand, all=True)
    if candidates[_FEW:].exists():
        return holdings
    among = Func(ArraySubquery(candidates), function="ANY", output_field=BigIntegerField())
    return holdings.filter(Func(F("pk"), among, function="", arg_joiner=" = ", output_field=BooleanField()))


def _content_types() -> list[tuple[str, str]]:
    names = Package.objects.order_by("content_type").values_list("content_type", flat=True).distinct()
    return [("", "All"), *((name, name) for name in names)]


def name_condition(text: str) -> Q:
    """For packages that have every word in their own or their provider's name."""
    if text.strip("*") and not words(text):  # Such as "+", which the sort name leaves out.
        return Q(name__contains=text) | Q(provider__name__contains=text)
    return Q(*(Q(sort_name__contains=word) for word in words(text)))


class PackageSearch(Search):
    content_type = forms.CharField(label="Content type", required=False, widget=forms.Select)

    def __init__(self, data: str | Mapping[str, Any] = "", **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields["content_type"].widget.choices = _content_types

    def filter(self, packages: QuerySet[Package]) -> QuerySet[Package]:
        """Those of the packages that match, by their own or their provider's name, and are not withdrawn."""
        criteria = self.criteria()
        packages = packages.filter(name_condition(criteria.get("q", "")), withdrawn=False)
        if content_type := criteria.get("content_type"):
            packages = packages.filter(content_type__iexact=content_type)
        if tags := criteria.get("tag"):
            packages = packages.filter(tags__overlap=_tag_names(tags))
        if statuses := criteria.get("access_status"):
            packages = packages.filter(access_status__in=_named(AccessStatusType, statuses))
        if selected := criteria.get("selected"):
            packages = packages.filter(selected=selected == "true")
        return packages
