"""Where the library's settings differ from EBSCO's. Nothing is sent there, so EBSCO's own services follow EBSCO's."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import BooleanField, Case, Expression, F, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce, NullIf

from holdings.columns import NOT_FETCHED
from holdings.coverage import explain_embargo
from holdings.holdingsiq.models import FetchedPackage
from holdings.models import CustomLabel, Holding, Package
from holdings.versions import change_package

TITLES_AT_ONCE = 2000

_SHARED = {"selected": "Selected", "hidden": "Hidden", "proxy": "Proxy", "custom_coverage": "Custom coverage"}
_PACKAGE_SETTINGS = _SHARED | {
    "content_type": "Content type",
    "select_new_titles": "Automatically select new titles",
    "token_prompt": "Package token prompt",
    "token_value": "Package token",
    "token_name": "Package token placeholder",
}
_TITLE_SETTINGS = _SHARED | {"custom_embargo": "Embargo", "coverage_statement": "Coverage statement"}


def _fetched(*values: str | Expression) -> Expression:
    """Null until the title's details have been fetched."""
    return Case(When(details__isnull=False, then=Coalesce(*values, Value(""))), output_field=TextField())


def _flag(condition: Q) -> Expression:
    return Case(When(condition, then=True), default=False, output_field=BooleanField())


# By the field of LocalData that overrides it. Snapshots list only selected titles that are not hidden.
_AT_EBSCO = {
    "selected": _flag(Q(held=True) | Q(details__selected=True)),
    "hidden": _flag(Q(details__hidden=True)),
    "proxy": _fetched("details__proxy"),
    "custom_coverage": _fetched("details__custom_coverage"),
    "custom_embargo": Coalesce(
        NullIf("details__custom_embargo", Value("")), "managed_embargo", output_field=TextField()
    ),
    "coverage_statement": _fetched("details__coverage_statement"),
    **{f"custom_value_{n}": _fetched(f"details__custom_value_{n}") for n in CustomLabel.NUMBERS},
}


class Difference(NamedTuple):
    setting: str
    here: str
    at_ebsco: str


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return str(value or "None")


def _known_at_ebsco(package: Package) -> dict[str, Any]:
    fetched: FetchedPackage | None = getattr(package, "fetched", None)
    theirs: dict[str, Any] = {"hidden": False} if package.row_count else {}
    theirs |= fetched.settings if fetched else {}
    # Syncs are newer than the fetch, but know nothing of a hidden package.
    theirs["selected"] = package.row_count > 0 or bool(theirs.get("hidden") and theirs.get("selected"))
    return theirs


def restore(package: Package, fields: list[str], **_: object) -> None:
    """Set these fields to EBSCO's values, or blank them until a fetch. No sync would, since snapshots lack them."""
    theirs = _known_at_ebsco(package)
    blank = Package()
    values = {name: theirs.get(name, getattr(blank, name)) for name in fields if name in _PACKAGE_SETTINGS}
    change_package(package, by_source=True, **values)


def of_package(package: Package) -> list[Difference]:
    if not (package.provider.source_id and package.edited_fields):
        return []
    theirs = _known_at_ebsco(package)
    return [
        Difference(label, _shown(getattr(package, name)), _shown(theirs.get(name, NOT_FETCHED)))
        for name, label in _PACKAGE_SETTINGS.items()
        if name in package.edited_fields and getattr(package, name) != theirs.get(name, NOT_FETCHED)
    ]


def packages(package_id: int | None = None) -> list[tuple[Package, list[Difference]]]:
    """Those whose own settings differ, of all or of one."""
    edited = Package.objects.filter(provider__source__isnull=False, withdrawn=False).exclude(edited_fields=[])
    edited = edited.filter(pk=package_id) if package_id else edited
    found = edited.select_related("provider", "fetched").order_by("sort_name", "pk")
    return [(package, differences) for package in found if (differences := of_package(package))]


def titles(package_id: int | None = None) -> QuerySet[Holding]:
    """Those with a setting that is not known to be the same at EBSCO. Pass each to `of_title`."""
    holdings = Holding.objects.filter(local__isnull=False, withdrawn=False, package__provider__source__isnull=False)
    holdings = holdings.filter(package=package_id) if package_id else holdings
    values = {f"ebsco_{name}": expression for name, expression in _AT_EBSCO.items()}
    differing = (
        Q(**{f"local__{name}__isnull": False})
        & (Q(**{f"ebsco_{name}__isnull": True}) | ~Q(**{f"local__{name}": F(f"ebsco_{name}")}))
        for name in _AT_EBSCO
    )
    return holdings.annotate(**values).filter(reduce(or_, differing)).select_related("local", "package__provider")


def title_labels() -> dict[str, str]:
    return _TITLE_SETTINGS | {f"custom_value_{number}": name for number, name in CustomLabel.names().items()}


def of_title(holding: Holding, labels: Mapping[str, str]) -> list[Difference]:
    found = []
    for name, label in labels.items():
        here, theirs = getattr(holding.local, name), getattr(holding, f"ebsco_{name}")
        if here is not None and here != theirs:
            texts = _shown(here), NOT_FETCHED if theirs is None else _shown(theirs)
            found.append(Difference(label, *(map(explain_embargo, texts) if name == "custom_embargo" else texts)))
    return found


def rows(
    of_packages: Iterable[tuple[Package, list[Difference]]], holdings: Iterable[Holding]
) -> Iterator[tuple[Package, Holding | None, Difference]]:
    """A row for each setting that differs: the packages' own, and then the titles'."""
    for package, differences in of_packages:
        yield from ((package, None, difference) for difference in differences)
    labels = title_labels()
    for holding in holdings:
        yield from ((holding.package, holding, difference) for difference in of_title(holding, labels))


REPORT_HEADINGS = ("Provider", "Package", "Package Id", "Title", "Title Id", "Setting", "Here", "At EBSCO")


def report_rows(package_id: int | None = None) -> Iterator[tuple[str, ...]]:
    in_order = titles(package_id).order_by("package__sort_name", "package", "sort_title", "pk")
    for package, holding, difference in rows(packages(package_id), in_order.iterator(TITLES_AT_ONCE)):
        title = (holding.publication_title, holding.title_id) if holding else ("", "")
        yield package.provider.name, package.name, package.folio_id, *title, *difference
