from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction

from common.editing import Editing
from holdings import annotating
from holdings.coverage import EMBARGO_UNITS, parse_ranges
from holdings.effective import NO_PROXY
from holdings.forms.fields import CoverageField, CoverageWidget, NameField, yes_no_field
from holdings.models import AccessStatusType, CustomLabel, Holding, LocalData, Package, Provider
from holdings.signals import edits_dropped
from holdings.versions import change_package, change_provider

CONTENT_TYPES = (
    "Abstract and Index",
    "Aggregated Full Text",
    "E-Book",
    "E-Journal",
    "Mixed Content",
    "Online Reference",
    "Print",
    "Streaming Media",
    "Unknown",
)
_PLACEHOLDER_HELP = "What the token fills in addresses, such as [[SiteID]]. Blank fills an address’s only placeholder."


def _access_status_field() -> forms.ModelChoiceField[AccessStatusType]:
    return forms.ModelChoiceField(AccessStatusType.objects.all(), required=False, empty_label="None")


def _text_field(label: str, max_length: int, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=max_length, help_text=help_text)


class HoldingForm(Editing, forms.Form):
    """A blank leaves the value to the vendor or the package."""

    selected = yes_no_field("Selection status", "As the source says", "Selected", "Not selected")
    hidden = yes_no_field("Show to patrons", "As the source says", "No, hide it", "Yes")
    access_status = _access_status_field()
    proxy = _text_field("Proxy", 100, f"A proxy’s id, or {NO_PROXY} for none. Blank follows the package.")
    custom_coverage = CoverageField()
    coverage_statement = _text_field("Coverage statement", 250, "Such as “Special issues only”.")
    embargo_length = forms.IntegerField(
        label="Custom embargo",
        required=False,
        min_value=0,
        max_value=9999,
        help_text="How much recent content is withheld. Enter 0 to lift the source’s embargo.",
    )
    embargo_unit = forms.ChoiceField(label="Unit", required=False, choices=[(unit, unit) for unit in EMBARGO_UNITS])

    def __init__(self, data: Any = None, *, holding: Holding) -> None:
        self.holding = holding
        local = LocalData.objects.filter(holding=holding).first() or LocalData()
        length, _, unit = (local.custom_embargo or "").partition(" ")
        initial = forms.model_to_dict(local, exclude=("holding", "tags", "custom_embargo")) | {
            "custom_coverage": parse_ranges(local.custom_coverage or ""),
            "embargo_length": None if local.custom_embargo is None else int(length or 0),
            "embargo_unit": unit or "Months",
        }
        super().__init__(data, initial=initial)
        for number, name in CustomLabel.names().items():
            self.fields[f"custom_value_{number}"] = _text_field(name, 500)

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("embargo_length") and self.cleaned_data.get("embargo_unit") == "":
            self.add_error("embargo_unit", "Choose a unit for the embargo.")
        return self.cleaned_data

    def save(self) -> None:
        values = {name: None if value == "" else value for name, value in self.cleaned_data.items()}
        length, unit = values.pop("embargo_length"), values.pop("embargo_unit")
        embargo = {None: None, 0: ""}.get(length, f"{length} {unit}")
        annotating.customise(self.holding, custom_embargo=embargo, **values)


class PackageForm(Editing, forms.Form):
    GROUPS = {
        "Description": ("name", "provider_name", "content_type"),
        "Access": ("selected", "hidden", "select_new_titles", "access_status", "custom_coverage"),
        "Links": ("proxy", "token_value", "token_name", "token_prompt"),
        "All the provider’s links": (
            "provider_token_value",
            "provider_token_name",
            "provider_token_prompt",
        ),
        "Syncs": ("follow_vendor",),
    }

    name = NameField(max_length=500, help_text="Load newer title lists under this name.")
    provider_name = NameField(label="Provider", max_length=500, help_text="Renames the provider for all its packages.")
    content_type = forms.ChoiceField()
    selected = forms.BooleanField(required=False, help_text="Its titles follow, unless they are set singly.")
    hidden = forms.BooleanField(label="Hide from patrons", required=False)
    select_new_titles = yes_no_field("Automatically select new titles", "Not known", "Yes", "No")
    access_status = _access_status_field()
    custom_coverage = CoverageField(widget=CoverageWidget(blank_rows=0))
    proxy = _text_field("Proxy", 100, "A proxy’s id, such as “ezproxy”. Its titles inherit it.")
    token_prompt = _text_field("Package token prompt", 200, "What the provider calls the token.")
    token_value = _text_field("Package token", 500, "A code from the provider, such as a site ID, that addresses need.")
    token_name = _text_field("Package token placeholder", 100, _PLACEHOLDER_HELP)
    provider_token_prompt = _text_field("Provider token prompt", 200)
    provider_token_value = _text_field("Provider token", 500)
    provider_token_name = _text_field("Provider token placeholder", 100, _PLACEHOLDER_HELP)
    follow_vendor = forms.BooleanField(
        label="Follow the vendor again",
        required=False,
        help_text="Values that you change here are kept through syncs. Tick this to go back to the vendor’s.",
    )

    def __init__(self, data: Any = None, *, package: Package) -> None:
        self.package = package
        provider = package.provider
        initial = forms.model_to_dict(package, fields=list(self.base_fields)) | {
            "custom_coverage": parse_ranges(package.custom_coverage),
            "provider_name": provider.name,
            "provider_token_name": provider.token_name,
            "provider_token_prompt": provider.token_prompt,
            "provider_token_value": provider.token_value,
        }
        super().__init__(data, initial=initial)
        types = sorted({*CONTENT_TYPES, package.content_type})
        self.fields["content_type"] = forms.ChoiceField(choices=[(name, name) for name in types])
        self.fields["custom_coverage"].widget.blank_rows = 0 if package.custom_coverage else 1
        # A vendor names its own packages and sets its own token.
        vendors_own = ("name", "provider_name", "provider_token_name", "provider_token_prompt", "provider_token_value")
        for name in vendors_own if provider.source_id else ("follow_vendor",):
            del self.fields[name]

    def groups(self) -> dict[str, list[forms.BoundField]]:
        groups = {title: [self[name] for name in names if name in self.fields] for title, names in self.GROUPS.items()}
        return {title: fields for title, fields in groups.items() if fields}

    def clean_name(self) -> str:
        others = self.package.provider.packages.exclude(pk=self.package.pk)
        return _unused(self.cleaned_data["name"], others, "This provider already has a package of that name.")

    def clean_provider_name(self) -> str:
        others = Provider.objects.filter(source=None).exclude(pk=self.package.provider_id)
        return _unused(self.cleaned_data["provider_name"], others, "There is already a provider of that name.")

    def clean_custom_coverage(self) -> str:
        if len(parse_ranges(self.cleaned_data["custom_coverage"])) > 1:
            raise ValidationError("A package has at most one range.")
        return str(self.cleaned_data["custom_coverage"])

    @transaction.atomic
    def save(self) -> None:
        values = {name: self.cleaned_data[name] for name in self.changed_data}
        follow_vendor = values.pop("follow_vendor", False)
        of_provider = [name for name in values if name.startswith("provider_")]
        change_provider(
            self.package.provider, **{name.removeprefix("provider_"): values.pop(name) for name in of_provider}
        )
        if "proxy" in values:
            values["proxy_inherited"] = False
        if "hidden" in values:
            values["hidden_reason"] = ""
        change_package(self.package, **values)
        if follow_vendor:
            Package.objects.filter(pk=self.package.pk).update(edited_fields=[])
            edits_dropped.send(Package, package=self.package, fields=self.package.edited_fields)


def _unused(name: str, others: Any, message: str) -> str:
    # Loads find a package by its folded names, so these must stay distinct.
    if name.casefold() in (other.casefold() for other in others.values_list("name", flat=True)):
        raise ValidationError(message)
    return name
