from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict


class Renderer(TemplatesSetting):
    """Gives {{ form }} and {{ field.as_field_group }} the house style."""

    form_template_name = "common/form.html"
    field_template_name = "common/field.html"


class DateInput(forms.DateInput):
    input_type = "date"


def hidden_id(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=2**53, widget=forms.HiddenInput, required=required)


def posted(request: HttpRequest) -> QueryDict | None:
    """The data for a form that a GET shows unbound."""
    return request.POST if request.method == "POST" else None


def in_words(field: forms.Field, value: Any) -> str:
    """A stored or typed value, for a sentence: `“Staff”`, `yes` or `empty`."""
    value = field.prepare_value(value)
    if isinstance(field.widget, forms.CheckboxInput):
        return "yes" if field.to_python(value) else "no"
    labels = {str(key): label for key, label in getattr(field.widget, "choices", ())}
    text = labels.get("" if value is None else str(value)) or field.to_python(value)
    if isinstance(text, list):
        text = ", ".join(map(str, text))
    return "empty" if text in field.empty_values else f"“{text}”"


def problems(form: forms.BaseForm) -> list[str]:
    """A form's errors, for a page that does not show them beside their fields."""
    return [str(message) for messages in form.errors.values() for message in messages]


def named_problems(form: forms.BaseForm) -> list[str]:
    """A form's errors as `field: message`, for a command or a query string."""
    return [f"{name}: {message}".removeprefix("__all__: ") for name in form.errors for message in form.errors[name]]
