"""The export's form, with which the modal, the command and the API all validate."""

from argparse import ArgumentParser
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.forms.boundfield import BoundWidget

from accounts.models import User
from exports.eholdings.fields import GROUPS, PACKAGE_FIELDS, TITLE_FIELDS, Field, Group
from exports.eholdings.formats import FORMATS
from exports.eholdings.models import AbstractFieldSet, FieldSet
from exports.eholdings.selection import Selection
from holdings.lookup import find_package
from holdings.models import CustomLabel, Holding, Package
from holdings.search import TitleSearch

MOST_PACKAGES = 1_000
SCOPES = {"all": "All", "some": "Some", "none": "None"}

# What is chosen in one group of fields.
Choice = Literal["all"] | list[str]


def picker_data(choices: Mapping[str, Choice | None], groups: Sequence[Group] = GROUPS) -> dict[str, Any]:
    """Form data for choices by group. With none given the defaults apply; otherwise a group left out is empty."""
    given = {group.name: choice for group in groups if (choice := choices.get(group.name)) is not None}
    data: dict[str, Any] = {}
    for group in groups:
        choice = given.get(group.name, "all" if group.by_default and not given else [])
        data[f"{group.name}_scope"] = "all" if choice == "all" else "some" if choice else "none"
        data[group.name] = [] if choice == "all" else choice
    return data


class PickerForm(forms.Form):
    """For each group of fields: all, some or none."""

    field_groups: ClassVar[Sequence[Group]] = GROUPS
    field_sets: ClassVar[type[AbstractFieldSet]] = FieldSet
    # Of the URLs that recall, save and delete field sets.
    namespace: ClassVar[str] = "eholdings"

    @classmethod
    def data_for(cls, choices: dict[str, Any]) -> dict[str, Any]:
        return picker_data(choices)

    def saved_sets(self) -> QuerySet[AbstractFieldSet]:
        return self.field_sets._default_manager.all()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        own_names = {f"customValue{label.number}": f" ({label.name})" for label in CustomLabel.objects.exclude(name="")}
        for group in self.field_groups:
            self.fields[f"{group.name}_scope"] = forms.ChoiceField(
                label=group.label, choices=SCOPES.items(), widget=forms.RadioSelect
            )
            self.fields[group.name] = forms.MultipleChoiceField(
                label=group.label,
                help_text=group.about,
                required=False,
                choices=[(key, heading + own_names.get(key, "")) for key, heading in group.choices.items()],
                widget=forms.CheckboxSelectMultiple({"tabindex": "-1"}),  # export.js gives them the arrow keys
                error_messages={"invalid_choice": "There is no field “%(value)s” in this group."},
            )

    def groups(self) -> list[tuple[forms.BoundField, forms.BoundField, list[BoundWidget]]]:
        """Each group's scope and its choices, with the ticked ones first and in their order."""
        groups = []
        for group in self.field_groups:
            ticked = self[group.name].value() or []
            places = {key: place for place, key in enumerate(ticked)}
            boxes = sorted(self[group.name], key=lambda box: places.get(box.data["value"], len(ticked)))
            groups.append((self[f"{group.name}_scope"], self[group.name], boxes))
        return groups

    def uses_fields(self) -> bool:
        return True

    def clean(self) -> dict[str, Any]:
        if self.uses_fields() and not self.errors:
            for group in self.field_groups:
                if self.cleaned_data[f"{group.name}_scope"] == "some" and not self.cleaned_data[group.name]:
                    self.add_error(group.name, f"{group.label}: tick at least one, or choose All or None.")
            if not self.errors:
                self.check_not_empty()
        return self.cleaned_data

    def check_not_empty(self) -> None:
        if not any(self.field_keys()):
            raise ValidationError("Choose at least one package field or title field.")

    def choices(self) -> dict[str, Choice]:
        choices: dict[str, Choice] = {}
        for group in self.field_groups:
            scope = self.cleaned_data[f"{group.name}_scope"]
            ticked = list(dict.fromkeys(self.cleaned_data[group.name])) if scope == "some" else []
            choices[group.name] = "all" if scope == "all" else ticked
        return choices

    def field_keys(self) -> tuple[list[str], list[str]]:
        """The package's and the titles' fields. Additional ones join whichever of the two goes out."""
        choices = self.choices()
        package, title, additional, kbart = (
            list(group.choices if choices[group.name] == "all" else choices[group.name]) for group in GROUPS
        )

        def added(fields: dict[str, Field]) -> list[str]:
            return [key for name in additional for key, field in fields.items() if field.additional == name]

        return (
            [*package, *added(PACKAGE_FIELDS)] if package else [],
            [*title, *added(TITLE_FIELDS), *kbart] if title or kbart else [],
        )


class FieldSetForm(PickerForm):
    name = forms.CharField(max_length=100, error_messages={"required": "Give the field set a name."})

    def replaces(self) -> AbstractFieldSet | None:
        """The set of this name, if it has other fields."""
        stored = self.saved_sets().filter(name__iexact=self.cleaned_data["name"]).first()
        return stored if stored and stored.choices != self.choices() else None

    def save(self, user: User) -> AbstractFieldSet:
        """Replaces any field set of that name."""
        name = self.cleaned_data["name"]
        values = {"name": name, "choices": self.choices(), "saved_by": user}
        return self.saved_sets().update_or_create(name__iexact=name, defaults=values)[0]


class SubjectForm(forms.Form):
    """What is exported: some or all packages with a title search, or one title in a package."""

    packages = forms.ModelMultipleChoiceField(
        Package.objects.select_related("provider").order_by("sort_name"),
        required=False,
        widget=forms.MultipleHiddenInput,
        error_messages={"invalid_choice": "There is no package %(value)s."},
    )
    holding = forms.ModelChoiceField(
        Holding.objects.all(),
        required=False,
        widget=forms.HiddenInput,
        error_messages={"invalid_choice": "There is no such title."},
    )
    all_packages = forms.BooleanField(required=False, widget=forms.HiddenInput)
    search = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_packages(self) -> list[Package]:
        packages = list(self.cleaned_data["packages"])
        if len(packages) > MOST_PACKAGES:
            raise ValidationError(f"One export can take {MOST_PACKAGES:,} packages.")
        return packages

    def clean_search(self) -> str:
        search = TitleSearch(self.cleaned_data["search"])
        if unknown := [key for key in search.data if key not in search.fields]:
            raise ValidationError(f"The title search has no “{unknown[0]}”. It has {', '.join(search.fields)}.")
        if not search.is_valid():
            raise ValidationError([f"{search[name].label}: {errors[0]}" for name, errors in search.errors.items()])
        return search.query_string()

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data["all_packages"]:
            if data.get("packages") or data.get("holding"):
                raise ValidationError("Export either all packages or those that you name, not both.")
        elif holding := data.get("holding"):
            if data.get("packages") or data.get("search"):
                raise ValidationError("Export either one title or packages, not both.")
            data["packages"] = [holding.package]
        elif data.get("packages") == [] and "holding" in data:
            self.add_error("packages", "Choose at least one package to export.")
        super().clean()
        return data


class ContentsForm(forms.Form):
    """What a KBART or MARC file holds. Other formats always have every title, with its status."""

    as_supplied = forms.BooleanField(required=False)
    proxied = forms.BooleanField(required=False)

    def contents(self, format_name: str) -> dict[str, bool]:
        applies = format_name in FORMATS and bool(FORMATS[format_name].fixed_fields)
        return {name: applies and self.cleaned_data[name] for name in ("as_supplied", "proxied")}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data["as_supplied"] and data["proxied"]:
            raise ValidationError("Addresses as supplied cannot also go through a proxy. Choose one or the other.")
        super().clean()
        return data


def add_contents_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--as-supplied",
        action="store_true",
        help="For KBART and MARC: every title as its source lists it, in place of what readers get.",
    )
    parser.add_argument(
        "--proxied", action="store_true", help="For KBART and MARC: each address through its title's proxy."
    )


class ExportForm(SubjectForm, ContentsForm, PickerForm):
    one_file = forms.BooleanField(required=False)
    format = forms.ChoiceField(choices=lambda: [(name, each.label) for name, each in FORMATS.items()])

    def uses_fields(self) -> bool:
        return "format" in self.cleaned_data and not FORMATS[self.cleaned_data["format"]].fixed_fields

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data["all_packages"] and not self.errors:
            if FORMATS[data["format"]].file_per_package:
                self.add_error("format", "This format has a file for each package, so choose the packages.")
            elif self.uses_fields() and not self.field_keys()[1]:
                raise ValidationError("Choose at least one title field.")
        return data

    def selection(self) -> Selection:
        data = self.cleaned_data
        package_fields, title_fields = self.field_keys() if self.uses_fields() else ([], [])
        return Selection(
            format=data["format"],
            packages=[package.pk for package in data["packages"]],
            holding=data["holding"] and data["holding"].pk,
            search=data["search"],
            package_fields=package_fields,
            title_fields=title_fields,
            one_file=data["one_file"],
            **self.contents(data["format"]),
        )


def scripted_form(packages: Iterable[str], options: Mapping[str, Any]) -> ExportForm:
    """The form for a command or an API call, which names its packages and may adjust a saved field set."""
    saved = FieldSet.named(options["field_set"]).choices if options["field_set"] else {}
    given = {group.name: options[group.name] for group in GROUPS if options[group.name] is not None}
    data = {
        name: options.get(name)
        for name in ("format", "search", "holding", "all_packages", "as_supplied", "proxied", "one_file")
    }
    return ExportForm(data | {"packages": [find_package(name).pk for name in packages]} | picker_data(saved | given))
