from typing import Any, TypedDict

from django import forms

from exports.overlap.analysis import Verdict
from holdings.models import Package


class OverlapParams(TypedDict):
    package: int
    kept: list[int]


class OverlapForm(forms.Form):
    package = forms.ModelChoiceField(Package.objects.filter(withdrawn=False))
    kept = forms.ModelMultipleChoiceField(Package.objects.filter(withdrawn=False), required=False)
    verdict = forms.ChoiceField(choices=Verdict.choices, required=False)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["kept"] = [package for package in data.get("kept", ()) if package != data.get("package")]
        return data

    def params(self) -> OverlapParams:
        kept = sorted(package.pk for package in self.cleaned_data["kept"])
        return {"package": self.cleaned_data["package"].pk, "kept": kept}
