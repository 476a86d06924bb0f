"""The vendor's description of a package or a title, in the knowledge base's terms."""

import re
from collections.abc import Iterator
from typing import Any

from holdings.columns import KBART_COLUMNS, RECORD_SEPARATOR, VALUE_SEPARATOR
from holdings.coverage import embargo_code, format_ranges
from holdings.forms.customising import CONTENT_TYPES
from holdings.holdingsiq.client.catalogue import Embargo, Package, Range, Title
from holdings.holdingsiq.client.rows import OPEN_END
from holdings.loading import PackageName, SourceRow
from holdings.models import WHOLE_WORKS, HoldingDetails, ResourceType

ISSN, ISBN = 0, 1
PRINT, ONLINE = 1, 2

_MONOGRAPHS = {kind.value for kind in ResourceType if kind.label in WHOLE_WORKS}
_CONTENT_TYPES = {re.sub("[ -]", "", name).lower(): name for name in CONTENT_TYPES}


def content_type(package: Package) -> str:
    """`AggregatedFullText`, or v2's `aggregatedfulltext`, as `Aggregated Full Text`."""
    return _CONTENT_TYPES.get(package.content_type.lower(), package.content_type or "Unknown")


def coverage(ranges: list[Range]) -> str:
    return format_ranges(_dates(each) for each in ranges if each.begin_coverage)


def _dates(covered: Range) -> tuple[str, str]:
    return covered.begin_coverage, "" if covered.end_coverage == OPEN_END else covered.end_coverage


def _embargo(embargo: Embargo) -> str:
    has_one = embargo.embargo_value > 0 and embargo.embargo_unit
    return f"{embargo.embargo_value} {embargo.embargo_unit.capitalize()}" if has_one else ""


def identifiers(title: Title, kinds: tuple[int, ...], forms: tuple[int, ...]) -> str:
    return VALUE_SEPARATOR.join(
        each.id for each in title.identifiers_list if each.type in kinds and each.subtype in forms
    )


def package_fields(package: Package, *, has_holdings: bool, edited: list[str]) -> dict[str, Any]:
    """Fields of Package. The vendor's hidden reason and proxy inheritance are dropped where a librarian `edited`."""
    return {
        "package_type": package.package_type,
        "content_type": content_type(package),
        # Only a sync may unselect a package with held titles: a sync that finds no change would not select it again.
        "selected": package.is_selected or has_holdings,
        "hidden": package.visibility_data.is_hidden,
        "hidden_reason": "" if "hidden" in edited else package.visibility_data.reason,
        "select_new_titles": package.allow_ebsco_to_add_titles,
        "custom_coverage": coverage([package.custom_coverage]),
        "proxy": package.proxy.id,
        "proxy_inherited": package.proxy.inherited and "proxy" not in edited,
        "token_prompt": package.package_token.prompt,
        "token_value": package.package_token.value,
        "token_name": package.package_token.fact_name,
    }


def source_rows(package: PackageName, title: Title) -> Iterator[SourceRow]:
    """A title that no snapshot lists, as the rows that a snapshot would have."""
    resource = title.customer_resources_list[0]
    is_monograph = title.pub_type.lower() in _MONOGRAPHS
    embargo = _embargo(resource.managed_embargo_period)
    described = {
        "publication_title": title.title_name,
        "print_identifier": identifiers(title, (ISSN, ISBN), (PRINT,)),
        "online_identifier": identifiers(title, (ISSN, ISBN), (ONLINE,)),
        "title_url": resource.url,
        "title_id": title.title_id,
        "embargo_info": embargo and embargo_code(embargo),
        "publisher_name": title.publisher_name,
        "publication_type": "monograph" if is_monograph else "serial",
    }
    for begin, end in map(_dates, resource.managed_coverage_list or [Range()]):
        if is_monograph:
            row = described | {"date_monograph_published_online": begin[:4]}
        else:
            row = described | {"date_first_issue_online": begin, "date_last_issue_online": end}
        cells = [row.get(column, "") for column in KBART_COLUMNS]
        yield 0, package, title.title_id, cells, {"resource_type": title.pub_type}


def holding_details(title: Title, *, held: bool) -> HoldingDetails:
    resource = title.customer_resources_list[0]
    contributors = (f"{each.contributor} ({each.type})" for each in title.contributors_list)
    alternates = (f"{each.title_type} - {each.alternate_title}" for each in title.alternate_title_list)
    return HoldingDetails(
        # Syncs keep the selection current, except for hidden titles, which snapshots leave out.
        selected=True if resource.is_selected and not held else None,
        hidden=resource.visibility_data.is_hidden,
        hidden_reason=resource.visibility_data.reason,
        proxy=resource.proxy.id or None,
        proxy_inherited=resource.proxy.inherited,
        custom_coverage=coverage(resource.custom_coverage_list),
        custom_embargo=_embargo(resource.custom_embargo_period),
        coverage_statement=resource.coverage_statement,
        custom_value_1=resource.user_defined_field1,
        custom_value_2=resource.user_defined_field2,
        custom_value_3=resource.user_defined_field3,
        custom_value_4=resource.user_defined_field4,
        custom_value_5=resource.user_defined_field5,
        alternate_titles=RECORD_SEPARATOR.join(alternates),
        contributors=RECORD_SEPARATOR.join(contributors),
        subjects=RECORD_SEPARATOR.join(each.subject for each in title.subjects_list),
        description=title.description,
        edition=title.edition,
        peer_reviewed=title.is_peer_reviewed,
        is_custom=title.is_title_custom,
        issn_print=identifiers(title, (ISSN,), (PRINT,)),
        issn_online=identifiers(title, (ISSN,), (ONLINE,)),
        isbn_print=identifiers(title, (ISBN,), (PRINT,)),
        isbn_online=identifiers(title, (ISBN,), (ONLINE,)),
    )
