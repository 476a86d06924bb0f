"""The value in force for each setting that a librarian, the vendor or the package can give.

A librarian's value comes first, then the details fetched from the vendor, then the source rows
or the package. Pages, searches and exports all use these expressions on Holding.
"""

from typing import Any

from django.db.models import BooleanField, Case, Expression, F, Func, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce, Concat, NullIf

from holdings.columns import RECORD_SEPARATOR
from holdings.coverage import LIFTED
from holdings.models import WHOLE_WORKS, CustomLabel, Holding

# What HoldingsIQ calls the absence of a proxy.
NO_PROXY = "<n>"

_BLANK = Value("")


def _first(*sources: str | Expression) -> Expression:
    return Coalesce(*sources, output_field=TextField())


def _set_here_or_at_vendor(name: str) -> Expression:
    return _first(f"local__{name}", f"details__{name}", _BLANK)


def _fetched(name: str, otherwise: str | Expression = _BLANK) -> Expression:
    return _first(NullIf(f"details__{name}", _BLANK, output_field=TextField()), otherwise)


def _flag(*cases: When) -> Expression:
    return Case(*cases, default=False, output_field=BooleanField())


def _named(column: str, role: str) -> Expression:
    return Case(When(~Q(**{column: ""}), then=Concat(column, Value(f" ({role})"), output_field=TextField())))


EFFECTIVE: dict[str, Expression] = {
    "selected": _flag(
        When(local__selected__isnull=False, then="local__selected"),
        When(Q(held=True) | Q(details__selected=True), then="package__selected"),
    ),
    "hidden": _flag(
        When(local__hidden__isnull=False, then="local__hidden"),
        When(Q(details__hidden=True) | Q(package__hidden=True), then=True),
    ),
    "hidden_reason": Case(
        When(local__hidden__isnull=False, then=_BLANK),
        When(details__hidden=True, then="details__hidden_reason"),
        When(package__hidden=True, then="package__hidden_reason"),
        default=_first("details__hidden_reason", _BLANK),
        output_field=TextField(),
    ),
    "proxy": _first("local__proxy", "details__proxy", "package__proxy"),
    "proxy_inherited": _flag(
        When(local__proxy__isnull=False, then=False),
        When(details__proxy__isnull=False, then="details__proxy_inherited"),
        When(~Q(package__proxy=""), then=True),
    ),
    "custom_coverage": _set_here_or_at_vendor("custom_coverage"),
    "custom_embargo": _set_here_or_at_vendor("custom_embargo"),
    # A librarian's blank lifts the source's embargo. A vendor's blank only says that it has no custom one.
    "embargo": _first("local__custom_embargo", _fetched("custom_embargo", "managed_embargo")),
    "coverage_statement": _set_here_or_at_vendor("coverage_statement"),
    **{f"custom_value_{n}": _set_here_or_at_vendor(f"custom_value_{n}") for n in CustomLabel.NUMBERS},
    "alternate_titles": _fetched("alternate_titles"),
    "subjects": _fetched("subjects"),
    "description": _fetched("description"),
    "contributors": _fetched(
        "contributors",
        Func(
            Value(RECORD_SEPARATOR),
            _named("first_author", "Author"),
            _named("first_editor", "Editor"),
            function="concat_ws",
            output_field=TextField(),
        ),
    ),
    "edition": _fetched("edition", "monograph_edition"),
    "issn_print": _fetched("issn_print", "issn_print"),
    "issn_online": _fetched("issn_online", "issn_online"),
    "isbn_print": _fetched("isbn_print", "isbn_print"),
    "isbn_online": _fetched("isbn_online", "isbn_online"),
    "peer_reviewed": Case(When(details__isnull=False, then=F("details__peer_reviewed"))),
    "is_custom": _flag(When(details__is_custom=True, then=True)),
}


# The custom embargo, with one that lifts the source's told apart from none at all.
CUSTOM_EMBARGO = Case(
    When(local__custom_embargo="", then=Value(LIFTED)), default=EFFECTIVE["custom_embargo"], output_field=TextField()
)


def readable(holdings: QuerySet[Holding]) -> QuerySet[Holding]:
    """Those that readers get: selected, not hidden, and not wholly outside their package's custom coverage."""
    limited = holdings.alias(
        is_selected=EFFECTIVE["selected"],
        is_hidden=EFFECTIVE["hidden"],
        own_coverage=EFFECTIVE["custom_coverage"],
        in_limit=_WithinPackageCoverage(),
    )
    unlimited = Q(package__custom_coverage="") | ~Q(own_coverage="") | Q(resource_type__in=WHOLE_WORKS)
    return limited.filter(unlimited | Q(in_limit=True), withdrawn=False, is_selected=True, is_hidden=False)


class _WithinPackageCoverage(Func):
    """Whether holdings.ranges.in_force would leave any range. Dates compare as text, and "~" ends a year or a month."""

    output_field = BooleanField()
    template = """EXISTS (
        SELECT FROM (VALUES (%(expressions)s)) holding (limits, first, last, further),
        LATERAL (SELECT first, last UNION ALL SELECT * FROM jsonb_to_recordset(further)
                 AS further (date_first_issue_online text, date_last_issue_online text)) ranges
        WHERE (ranges.first !~ '^[0-9]{4}([-/][0-9]{2}){0,2}$'
               OR translate(ranges.first, '-', '/') COLLATE "C" <= split_part(limits, ' - ', 2) || '~')
          AND (ranges.last !~ '^[0-9]{4}([-/][0-9]{2}){0,2}$'
               OR translate(ranges.last, '-', '/') || '~' COLLATE "C" >= split_part(limits, ' - ', 1))
    )"""

    def __init__(self) -> None:
        super().__init__(
            "package__custom_coverage", "date_first_issue_online", "date_last_issue_online", "further_rows"
        )


def effective_values(holding: Holding) -> dict[str, Any]:
    """All that is in force for one holding, with the name of its access status."""
    expressions: dict[str, Any] = {**EFFECTIVE, "access_status": F("local__access_status__name")}
    row = Holding.objects.values_list(*expressions.values()).get(pk=holding.pk)
    return dict(zip(expressions, row, strict=True))
