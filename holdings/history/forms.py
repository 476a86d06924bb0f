from django import forms

from common.forms import hidden_id
from holdings.history.selection import History
from holdings.holdingsiq.models import Connection
from holdings.models import HoldingChange


class HistoryForm(forms.Form):
    kind = forms.ChoiceField(label="Change", choices=[("", "Any"), *HoldingChange.Kind.choices], required=False)
    days = forms.IntegerField(label="In the last (days)", min_value=1, max_value=36_500, required=False)
    by = forms.ChoiceField(choices=[("", "Loads and syncs"), ("loads", "Loads"), ("syncs", "Syncs")], required=False)
    connection = forms.ModelChoiceField(Connection.objects.all(), empty_label="Any", required=False)
    job = hidden_id(required=False)
    package = hidden_id(required=False)

    def history(self) -> History:
        connection = self.cleaned_data["connection"]
        return History(**self.cleaned_data | {"connection": connection and connection.pk})
