"""One form for a supplier. It stands for a record set, a job profile, that profile's two parts and a source."""

from copy import deepcopy
from typing import Any

from django import forms

from holdings.forms.fields import NameField
from imports.models import MAX_NAME
from imports.profiles import library
from imports.profiles.editors import ActionEditor, Editor, MatchEditor, Values
from imports.profiles.forms import ActionForm, MatchForm, build
from imports.profiles.models import Kind
from imports.profiles.specs import ActionSpec, MatchSpec
from imports.sources.forms import SourceForm
from jobs.forms import WhenForm

OWN_MATCH = ""
SOURCE_FIELDS = ("url", "username", "password", "make_key")


def _matches() -> list[tuple[str, str]]:
    return [*library.choices(Kind.MATCH), (OWN_MATCH, "Fields that I choose")]


class SupplierForm(MatchForm, ActionForm, WhenForm):
    name = NameField(max_length=MAX_NAME, help_text="Such as Springer e-books. Give each collection its own name.")
    complete = forms.TypedChoiceField(
        label="Each file has",
        choices={
            "False": "Only new, changed and deleted records",
            "True": "The whole collection: withdraw the records that are not in it",
        },
        coerce="True".__eq__,
        widget=forms.RadioSelect,
        help_text="A load that would withdraw much waits for a decision.",
    )
    match = forms.ChoiceField(
        label="Match its records by",
        choices=_matches,
        required=False,
        help_text="Standard identifiers suit most suppliers: the control number, the OCLC number and any other 035.",
    )
    pattern = forms.CharField(
        label="File names", required=False, max_length=200, help_text="For a folder, such as *.mrc. Empty takes all."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields |= {name: deepcopy(SourceForm.base_fields[name]) for name in SOURCE_FIELDS}
        for name in SOURCE_FIELDS:
            self.fields[name].required = False
        # Adding a row draws the form again, and a server never sends a password back.
        self.fields["password"].widget.attrs["hx-preserve"] = True


class SupplierEditor(Editor):
    form_class = SupplierForm
    sections = (*MatchEditor.sections, *ActionEditor.sections)

    @property
    def named_rows(self) -> dict[str, Any]:
        return {section.name: (section, rows) for section, rows in self.rows.items()}

    @property
    def options(self) -> list[forms.BoundField]:
        fields = (self.form[name] for name in ActionForm.base_fields)
        return [field for field in fields if isinstance(field.field, forms.BooleanField)]

    @property
    def uses_more(self) -> bool:
        """Whether anything is set among what the page folds away."""
        has_rows = any(self.rows[section].forms for section in ActionEditor.sections)
        return has_rows or any(field.value() for field in self.options)

    def parts(self) -> tuple[MatchSpec, ActionSpec] | None:
        """None if something is wrong, which the forms then show."""
        form, is_own = self.form, not self.form["match"].data
        sections = self.sections if is_own else ActionEditor.sections
        if not all([form.is_valid(), *(self.rows[section].is_valid() for section in sections)]):
            return None
        given = form.cleaned_data | {"description": f"For the supplier {form.cleaned_data['name']}."}
        action = self._part(ActionEditor, given)
        match: Any = self._part(MatchEditor, given) if is_own else library.named(Kind.MATCH, given["match"]).spec
        if is_own and match and not match.criteria:
            form.add_error("match", "Add a comparison, or choose another way to match.")
        return None if form.errors else (match, action)

    def _part(self, editor: type[Editor], given: Values) -> Any:
        values = {name: given[name] for name in editor.form_class.base_fields} | editor.lists(self.rows)
        return build(self.form, library.SPECS[editor.kind].model_validate, values)
