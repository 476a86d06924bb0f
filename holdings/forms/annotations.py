import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from common.editing import Editing
from common.forms import DateInput
from holdings import annotating
from holdings.addresses import ENCODED_TARGET, TARGET
from holdings.forms.fields import TagsField, clean_tag
from holdings.models import AccessStatusType, Agreement, CustomLabel, Note, ProxyPattern, Tag
from holdings.versions import save_proxy_pattern


class NoteForm(Editing, forms.ModelForm[Note]):
    class Meta:
        model = Note
        fields = ("title", "type", "content")
        labels = {"content": "Details"}
        widgets = {
            "title": forms.TextInput({"autofocus": True}),
            "type": forms.TextInput({"list": "note-types"}),
            "content": forms.Textarea({"rows": 6}),
        }

    def clean_content(self) -> str:
        return str(self.cleaned_data["content"]).replace("\r\n", "\n")


class AgreementForm(Editing, forms.ModelForm[Agreement]):
    class Meta:
        model = Agreement
        fields = ("name", "status", "start_date")
        widgets = {"start_date": DateInput(format="%Y-%m-%d")}

    def save(self, commit: bool = True) -> Agreement:
        annotating.save_agreement(self.instance)
        return self.instance


class LinkAgreementForm(forms.Form):
    agreement = forms.ModelChoiceField(Agreement.objects.all(), empty_label="Choose an agreement")


class AccessStatusForm(Editing, forms.ModelForm[AccessStatusType]):
    class Meta:
        model = AccessStatusType
        fields = ("name", "description")

    def save(self, commit: bool = True) -> AccessStatusType:
        annotating.save_access_status(self.instance)
        return self.instance


class ProxyPatternForm(Editing, forms.ModelForm[ProxyPattern]):
    class Meta:
        model = ProxyPattern
        fields = ("name", "pattern")
        labels = {"name": "Proxy", "pattern": "Address pattern"}
        help_texts = {
            "name": "Its id, as packages and titles give it, such as “ezproxy”.",
            "pattern": (
                f"Such as https://proxy.example.edu/login?url={TARGET}. "
                f"Write {ENCODED_TARGET} where the proxy wants the address percent-encoded."
            ),
        }

    def clean_pattern(self) -> str:
        pattern: str = self.cleaned_data["pattern"]
        if pattern.count(TARGET) + pattern.count(ENCODED_TARGET) != 1:
            raise ValidationError(f"Write {TARGET} or {ENCODED_TARGET} once, where the title’s address goes.")
        if not re.fullmatch(r"https?://[^\s/{}]+/\S*", pattern):
            raise ValidationError("Begin with the proxy’s own address, such as https://proxy.example.edu/.")
        return pattern

    def save(self, commit: bool = True) -> ProxyPattern:
        save_proxy_pattern(self.instance)
        return self.instance


class TagForm(Editing, forms.ModelForm[Tag]):
    class Meta:
        model = Tag
        fields = ("name",)

    def clean_name(self) -> str:
        return clean_tag(self.cleaned_data["name"])

    def save(self, commit: bool = True) -> Tag:
        if self.instance.pk:
            annotating.rename_tag(self.instance, self.instance.name)
        else:
            self.instance.save()
        return self.instance


class TaggingForm(forms.Form):
    add = TagsField(required=False)
    remove = TagsField(required=False)

    def clean(self) -> dict[str, Any]:
        if not self.errors and not any(self.cleaned_data.values()):
            raise ValidationError("Type a tag first.")
        return self.cleaned_data


class CustomLabelsForm(Editing, forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        named = dict(CustomLabel.objects.values_list("number", "name"))
        for number in CustomLabel.NUMBERS:
            self.fields[f"label_{number}"] = forms.CharField(
                label=f"Custom value {number}", required=False, max_length=50, initial=named.get(number, "")
            )

    def save(self) -> None:
        labels = [CustomLabel(n, self.cleaned_data[f"label_{n}"]) for n in CustomLabel.NUMBERS]
        CustomLabel.objects.bulk_create(labels, update_conflicts=True, unique_fields=["number"], update_fields=["name"])
