"""Every field that can be exported, declared once. The picker, the writers and docs/fields.md read this."""

from dataclasses import dataclass

from django.db.models import Expression, Q, Value

from exports.eholdings import expressions as x
from exports.eholdings.expressions import OF_HOLDING, Attachments, Sql
from holdings.columns import KBART_COLUMNS, NOT_FETCHED, RECORD_SEPARATOR, VALUE_SEPARATOR
from holdings.coverage import LIFTED
from holdings.effective import CUSTOM_EMBARGO, EFFECTIVE
from holdings.models import CustomLabel


@dataclass(frozen=True)
class Field:
    key: str
    heading: str
    value: Sql
    about: str = ""
    # The value in FOLIO's own layout, where that differs.
    folio_value: Sql | None = None
    # The picker's additional field (tags, agreements or notes) that selects it.
    additional: str = ""


def _by_key(*fields: Field) -> dict[str, Field]:
    return {field.key: field for field in fields}


def _annotations(prefix: str, holder: str, attachments: Attachments) -> list[Field]:
    """The tags, agreements and notes of a package or a title."""
    noun, tags = prefix.title(), f"{holder}tags"
    return [
        Field(
            f"{prefix}Tags",
            f"{noun} Tags",
            x.joined(tags, VALUE_SEPARATOR),
            "`Core, Review`",
            folio_value=x.joined(tags, RECORD_SEPARATOR),
            additional="tags",
        ),
        Field(
            f"{prefix}Agreements",
            f"{noun} Agreements",
            attachments.agreements(),
            "Start date, name and status of each: `2027-01-01;Big deal;Active`",
            additional="agreements",
        ),
        Field(
            f"{prefix}Notes",
            f"{noun} Note",
            attachments.notes(),
            "Time in UTC, type, title and text of each, newest first",
            additional="notes",
        ),
    ]


def _access_status(prefix: str, holder: str) -> Field:
    name = f"{holder}access_status__name"
    heading = f"{prefix.title()} Access Status Type"
    return Field(f"{prefix}AccessStatusType", heading, name, "Such as `Trial`", x.first(name, Value("-")))


_SELECTED = "`Selected` or `Not selected`"
_VISIBILITY = "`Yes` or `No`, then any reason in brackets"
_PROXY = "`ezproxy`, `ezproxy(inherited)` or `None`"
_TOKEN = "Prompt and value: `id=;abc`"
_RANGES = "Ranges: `1997/01/01 - 2003/12/31`, `2010 - Present`"


def _package_fields(p: str) -> dict[str, Field]:
    """The fields of the package that the path `p` leads to."""
    unfetched = Q(**{f"{p}provider__source__isnull": False, f"{p}details_fetched_at": None})

    def fetched(value: Sql, edited_as: str = "") -> Expression:
        edited = Q(**{f"{p}edited_fields__contains": [edited_as]}) if edited_as else Q()
        return x.when(unfetched & ~edited, Value(NOT_FETCHED), value)

    shown = x.visibility(f"{p}hidden", f"{p}hidden_reason")
    proxy = x.proxy(f"{p}proxy", f"{p}proxy_inherited")
    return _by_key(
        Field("providerId", "Provider Id", f"{p}provider__number", "The vendor's number, or one assigned here"),
        Field("providerName", "Provider Name", f"{p}provider__name"),
        Field(
            "providerLevelToken", "Provider Level Token", x.first(x.token(f"{p}provider__"), fetched(Value(""))), _TOKEN
        ),
        Field(
            "packageId",
            "Package Id",
            x.concat(f"{p}provider__number", Value("-"), f"{p}number"),
            "Provider and package: `19-3964`",
        ),
        Field("packageName", "Package Name", f"{p}name"),
        Field("packageType", "Package Type", fetched(f"{p}package_type", "package_type"), "Such as `Complete`"),
        Field("packageHoldingsStatus", "Package Holdings Status", x.selection_status(f"{p}selected"), _SELECTED),
        Field(
            "packageContentType",
            "Package Content Type",
            fetched(f"{p}content_type", "content_type"),
            "Such as `E-Journal`",
        ),
        Field(
            "packageCustomCoverage",
            "Package Custom Coverage",
            fetched(f"{p}custom_coverage", "custom_coverage"),
            "One range",
        ),
        Field("packageShowToPatrons", "Package Show To Patrons", fetched(shown, "hidden"), _VISIBILITY),
        Field(
            "packageAutomaticallySelect",
            "Package Automatically Select",
            fetched(x.either(f"{p}select_new_titles"), "select_new_titles"),
            "Whether new titles are selected: `Yes` or `No`",
        ),
        Field("packageLevelToken", "Package Level Token", x.first(x.token(p), fetched(Value(""))), _TOKEN),
        Field("packageProxy", "Package Proxy", fetched(proxy, "proxy"), _PROXY),
        _access_status("package", p),
        *_annotations("package", p, Attachments("package", f"{p}pk")),
    )


_UNFETCHED = Q(package__provider__source__isnull=False) & Q(details__isnull=True)


def _fetched(value: Sql, set_here_as: str = "") -> Expression:
    """A value that only the vendor's details give, unless a librarian has set it."""
    unset = Q(**{f"local__{set_here_as}__isnull": True}) if set_here_as else Q()
    return x.when(_UNFETCHED & unset, Value(NOT_FETCHED), value)


def _custom(key: str, heading: str, name: str, about: str = "") -> Field:
    return Field(key, heading, _fetched(EFFECTIVE[name], name), about)


def _identifiers(kind: str, medium: str) -> Field:
    value = EFFECTIVE[f"{kind}_{medium}".lower()]
    piped = x.sql("replace(%(expressions)s)", value, Value(VALUE_SEPARATOR), Value(RECORD_SEPARATOR))
    return Field(f"{kind}{medium}", f"{kind} {medium}", value, "Separated by commas", piped)


def _title_fields() -> dict[str, Field]:
    e = EFFECTIVE
    contributors = x.first(x.unless_blank(e["contributors"]), _fetched(Value("")))
    shown = x.visibility(e["hidden"], e["hidden_reason"])
    proxy = x.proxy(e["proxy"], e["proxy_inherited"])
    return _by_key(
        Field("titleId", "Title Id", "title_id", "The provider's own id for the title"),
        Field("titleName", "Title Name", "publication_title"),
        Field("alternateTitles", "Alternate Titles", _fetched(e["alternate_titles"]), "Type and title of each"),
        Field("titleHoldingsStatus", "Title Holdings Status", x.selection_status(e["selected"]), _SELECTED),
        Field("publicationType", "Publication Type", "resource_type", "Such as `Journal` or `Book`"),
        Field(
            "titleType", "Title Type", _fetched(x.either(e["is_custom"], "Custom", "Managed")), "`Custom` or `Managed`"
        ),
        Field("contributors", "Contributors", contributors, "Name and role of each: `Tim Holt (Author)`"),
        Field("edition", "Edition", e["edition"]),
        Field("publisher", "Publisher", "publisher_name"),
        *(_identifiers(kind, medium) for kind in ("ISSN", "ISBN") for medium in ("Print", "Online")),
        Field("subjects", "Subjects", _fetched(e["subjects"])),
        Field("peerReviewed", "Peer Reviewed", _fetched(x.either(e["peer_reviewed"])), "`Yes` or `No`"),
        Field("description", "Description", _fetched(e["description"])),
        Field("managedCoverage", "Managed Coverage", "managed_coverage", f"{_RANGES}, `1980 - 1999 (abstracts)`"),
        _custom("customCoverage", "Custom Coverage", "custom_coverage", _RANGES),
        _custom("coverageStatement", "Coverage Statement", "coverage_statement"),
        Field(
            "managedEmbargo",
            "Managed Embargo",
            "managed_embargo",
            "`6 Months`, or a KBART code such as `R2Y`. Where ranges differ, one for each, or `None`",
        ),
        Field(
            "customEmbargo",
            "Custom Embargo",
            _fetched(CUSTOM_EMBARGO, "custom_embargo"),
            f"`6 Months`, or `{LIFTED}` where the managed embargo is lifted",
        ),
        Field("titleShowToPatrons", "Title Show To Patrons", _fetched(shown, "hidden"), _VISIBILITY),
        Field("titleProxy", "Title Proxy", _fetched(proxy, "proxy"), _PROXY),
        Field("url", "Url", x.addresses(), "One for each range of the managed coverage, where they differ"),
        _access_status("title", "local__"),
        *(
            _custom(f"customValue{n}", f"Custom Value {n}", f"custom_value_{n}", f"The value of custom label {n}")
            for n in CustomLabel.NUMBERS
        ),
        *_annotations("title", "local__", OF_HOLDING),
    )


PACKAGE_FIELDS = _package_fields("")
TITLE_FIELDS = _title_fields()
KBART_FIELDS = _by_key(*(Field(name, name, x.of_every_row(name)) for name in KBART_COLUMNS))
# A holding's row may also carry its package's fields.
HOLDING_FIELDS = _package_fields("package__") | TITLE_FIELDS | KBART_FIELDS


@dataclass(frozen=True)
class Group:
    """One set of choices in the picker."""

    name: str
    label: str
    about: str
    choices: dict[str, str]
    by_default: bool = True


def _choices(fields: dict[str, Field]) -> dict[str, str]:
    return {key: field.heading for key, field in fields.items() if not field.additional}


GROUPS = (
    Group("package_fields", "Package fields", "Provider, type, status, proxy and tokens.", _choices(PACKAGE_FIELDS)),
    Group("title_fields", "Title fields", "Identifiers, coverage, embargo, link and more.", _choices(TITLE_FIELDS)),
    Group(
        "additional_fields",
        "Additional fields",
        "Tags, agreements and notes, beside the package or title fields.",
        {field.additional: field.additional.title() for field in TITLE_FIELDS.values() if field.additional},
    ),
    Group(
        "kbart_fields",
        "KBART columns",
        "The title list's own cells, such as volumes and coverage depth.",
        _choices(KBART_FIELDS),
        by_default=False,
    ),
)
