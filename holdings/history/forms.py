from django import forms

from common.errors import InputError
from common.forms import hidden_id
from holdings.history.selection import History
from holdings.holdingsiq.models import Connection
from holdings.models import HoldingChange


class HistoryForm(forms.Form):
    q = forms.CharField(label="Title, ISSN or ISBN", required=False, max_length=500, widget=forms.SearchInput)
    package_name = forms.CharField(
        label="Package or provider", required=False, max_length=500, widget=forms.SearchInput
    )
    kind = forms.ChoiceField(label="Change", choices=[("", "Any"), *HoldingChange.Kind.choices], required=False)
    days = forms.IntegerField(label="In the last (days)", min_value=1, max_value=36_500, required=False)
    by = forms.ChoiceField(choices=[("", "Any"), ("loads", "Loads"), ("syncs", "Syncs")], required=False)
    connection = forms.ModelChoiceField(Connection.objects.all(), empty_label="Any", required=False)
    new_packages = forms.BooleanField(label="With new packages", required=False)
    without_returned = forms.BooleanField(label="Without titles that have returned", required=False)
    job = hidden_id(required=False)
    package = hidden_id(required=False)

    def history(self) -> History:
        if not self.is_valid():
            raise InputError("Correct the filters first.")
        connection = self.cleaned_data["connection"]
        return History(**self.cleaned_data | {"connection": connection and connection.pk})
