from datetime import time
from typing import Any

from django import forms
from django.conf import settings

from common.editing import Editing
from jobs import cron


class WhenForm(Editing, forms.Form):
    """Chooses a schedule's times. Mix it into a form, pass `initial=WhenForm.initial_for(cron)`, and read
    the result from cleaned_data["cron"]. jobs/when.html draws the fields."""

    repeat = forms.ChoiceField(
        choices=[
            ("", "Only on request"),
            ("hourly", "Every hour"),
            ("daily", "Every day"),
            ("weekly", "Every week"),
            ("monthly", "Every month"),
            ("cron", "By a cron expression"),
        ],
        required=False,
    )
    weekday = forms.ChoiceField(label="On", choices=list(enumerate(cron.WEEKDAYS)), initial=1, required=False)
    day = forms.ChoiceField(label="On the", choices=cron.DAYS_OF_MONTH, initial=1, required=False)
    at = forms.TimeField(
        initial=time(6),
        required=False,
        widget=forms.TimeInput({"type": "time"}, "%H:%M"),
        help_text=f"The library's time ({settings.TIME_ZONE}).",
    )
    cron = forms.CharField(
        label="Cron expression",
        required=False,
        max_length=100,
        help_text="Minute, hour, day, month and weekday: 30 6 1 * * is 06:30 on the 1st.",
    )

    @staticmethod
    def initial_for(expression: str) -> dict[str, Any]:
        match simple.groups() if (simple := cron.SIMPLE.fullmatch(expression)) else None:
            case ("0", "*", "*", "*"):
                return {"repeat": "hourly"}
            case (minute, hour, "*", weekday) if hour != "*":
                return {
                    "repeat": "daily" if weekday == "*" else "weekly",
                    "weekday": weekday.replace("*", "1"),
                    "at": time(int(hour), int(minute)),
                }
            case (minute, hour, day, "*") if hour != "*" and day in cron.DAYS_OF_MONTH:
                return {"repeat": "monthly", "day": day, "at": time(int(hour), int(minute))}
        return {"repeat": "cron" if expression else "", "cron": expression}

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        repeat = data.get("repeat", "")
        needed = {"daily": ["at"], "weekly": ["at", "weekday"], "monthly": ["at", "day"], "cron": ["cron"]}
        for name in needed.get(repeat, []):
            if not data.get(name):
                raise forms.ValidationError({name: "This field is required."})
        if repeat == "cron":
            try:
                cron.validate(data["cron"])
            except forms.ValidationError as error:
                self.add_error("cron", error)
        elif repeat in needed:
            day, weekday = (data[name] if name in needed[repeat] else "*" for name in ("day", "weekday"))
            data["cron"] = f"{data['at'].minute} {data['at'].hour} {day} * {weekday}"
        else:
            data["cron"] = "0 * * * *" if repeat else ""
        return data
