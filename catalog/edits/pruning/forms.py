from datetime import date

from django import forms
from django.utils import timezone

from common.forms import DateInput


class PruneForm(forms.Form):
    before = forms.DateField(label="Prune what is from before", widget=DateInput)

    def clean_before(self) -> date:
        day: date = self.cleaned_data["before"]
        # With a future day, jobs could end after the preview and be pruned unseen.
        if not date(2000, 1, 1) <= day <= timezone.localdate():
            raise forms.ValidationError("Give a day from the year 2000 up to today.")
        return day
