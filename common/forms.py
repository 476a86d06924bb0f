from django import forms
from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Gives {{ form }} and {{ field.as_field_group }} the house style."""

    form_template_name = "common/form.html"
    field_template_name = "common/field.html"


class DateInput(forms.DateInput):
    input_type = "date"
