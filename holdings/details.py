"""Storing what a vendor says of packages and titles beyond their source rows."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from common.bulk import execute
from holdings.columns import RECORD_SEPARATOR
from holdings.identifiers import read_identifiers
from holdings.models import HoldingDetails, Package
from holdings.terms import SUBJECT, TITLE, marked_terms
from holdings.versions import change_package, change_provider

_DERIVED = ("identifier_keys",)
_SUPPLIED = [
    field.name for field in HoldingDetails._meta.concrete_fields if not field.primary_key and field.name not in _DERIVED
]


@transaction.atomic
def save_details(package: Package, details_by_key: Mapping[str, HoldingDetails]) -> int:
    """Store a batch of unsaved details for the package's holdings, and return how many differed.

    Text is as an export writes it: see holdings.columns for separators and holdings.coverage for ranges.
    """
    ids = dict(package.holdings.filter(key__in=details_by_key).values_list("key", "pk"))
    stored = HoldingDetails.objects.defer(*_DERIVED).in_bulk(ids.values())
    changed = []
    for key, holding_id in ids.items():
        details = details_by_key[key]
        for name in _SUPPLIED:
            if isinstance(value := getattr(details, name), str):
                setattr(details, name, value.replace("\0", ""))
        if holding_id in stored and _supplied(stored[holding_id]) == _supplied(details):
            continue
        details.holding_id = holding_id
        identifiers = (details.issn_print, details.issn_online, details.isbn_print, details.isbn_online)
        *_, details.identifier_keys = read_identifiers(";".join(identifiers))
        changed.append(details)
    HoldingDetails.objects.bulk_create(
        changed,
        update_conflicts=True,
        unique_fields=["holding"],
        update_fields=[*_SUPPLIED, *_DERIVED],
        batch_size=1000,
    )
    execute(
        """UPDATE holdings_holding h SET detail_terms = nullif(new.terms, '')::tsvector, own_version = own_version + 1
           FROM unnest(%s::int8[], %s::text[]) new(id, terms) WHERE h.id = new.id""",
        [[details.holding_id for details in changed], [_terms(details) for details in changed]],
    )
    return len(changed)


def _terms(details: HoldingDetails) -> str:
    # Each is written "<kind of title> - <title>".
    titles = " ".join(each.split(" - ", 1)[-1] for each in details.alternate_titles.split(RECORD_SEPARATOR))
    return f"{marked_terms(TITLE, titles)} {marked_terms(SUBJECT, details.subjects)}".strip()


def _supplied(details: HoldingDetails) -> list[Any]:
    return [getattr(details, name) for name in _SUPPLIED]


@transaction.atomic
def save_package_details(package: Package, *, provider_token: tuple[str, ...] = (), **fields: Any) -> None:
    """Store fields of Package, apart from any that a librarian has set, and the provider's token.

    The token is its prompt, its value and perhaps its name.
    """
    if provider_token:
        names = ("token_prompt", "token_value", "token_name")
        change_provider(package.provider, **dict(zip(names, provider_token, strict=False)))
    change_package(package, by_source=True, **{"details_fetched_at": timezone.now(), **fields})
