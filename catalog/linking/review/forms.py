from typing import Any

from django import forms

from catalog.keys import AUTHORITY
from catalog.linking.headings.identifiers import keys_for
from catalog.linking.models import Heading
from catalog.linking.review import ADVICE, DECIDED, DECISIONS
from catalog.linking.states import LINKED_STATES
from catalog.models import Record
from catalog.store import lookups
from common.forms import DateInput

SHOW = {
    "": "Everything to review",
    **{state.name.lower(): str(state.label) for state in ADVICE},
    DECIDED: "Already decided",
}
MOST_CHOSEN = 1000


class FilterForm(forms.Form):
    q = forms.CharField(label="Heading begins with", required=False, max_length=500, widget=forms.SearchInput)
    show = forms.ChoiceField(choices=SHOW, required=False)


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        if len(value or ()) > MOST_CHOSEN:
            raise forms.ValidationError(f"Choose at most {MOST_CHOSEN:,} at a time.")
        return [forms.IntegerField(min_value=-(2**63), max_value=2**63 - 1).clean(each) for each in value or ()]


class DecisionForm(FilterForm):
    """Some headings, or with `everything` all that the filter picks. With `bibs`, one heading in those alone."""

    decision = forms.ChoiceField(choices=DECISIONS)
    headings = IdsField(required=False)
    bibs = IdsField(required=False)
    everything = forms.BooleanField(required=False)
    authority = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    number = forms.CharField(required=False, max_length=200)
    correct = forms.BooleanField(required=False)

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if not self.errors and not data["headings"] and not data["everything"]:
            raise forms.ValidationError("Tick at least one heading.")
        if number := data.get("number"):
            ids = [each for found in lookups.find_keys(keys_for(number)).values() for each in found]
            live = list(Record.objects.live().filter(id__in=ids).values_list("id", flat=True))
            if len(live) != 1:
                how_many = "More than one" if live else "No"
                raise forms.ValidationError(f"{how_many} authority has the number “{number}”.")
            data["authority"] = live[0]
        if not self.errors and data["bibs"]:
            unlinked = Heading.objects.filter(id__in=data["headings"]).exclude(state__in=LINKED_STATES)
            authority = Record.objects.live().filter(id=data["authority"], record_type=AUTHORITY)
            is_one_choice = data["decision"] == "accept" and len(data["headings"]) == 1 and not data["everything"]
            if not (is_one_choice and unlinked.exists() and authority.exists()):
                raise forms.ValidationError("For chosen bibs, accept one live authority for one unlinked heading.")
        return data


class PeriodForm(forms.Form):
    days = forms.IntegerField(
        label="In the last (days)",
        min_value=1,
        max_value=36_500,
        initial=30,
        required=False,
        help_text="Suits a schedule.",
    )
    since = forms.DateField(label="Or from", required=False, widget=DateInput)
    until = forms.DateField(label="To", required=False, widget=DateInput)

    def clean(self) -> dict[str, Any]:
        """The job's params. Dates take the place of a number of days."""
        super().clean()
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            raise forms.ValidationError("The period ends before it begins.")
        dates = {name: day.isoformat() for name, day in (("since", since), ("until", until)) if day}
        return dates or {"days": self.cleaned_data.get("days") or self.fields["days"].initial}
