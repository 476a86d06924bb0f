from typing import Any, Self

from django import forms
from django.core.validators import RegexValidator
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from accounts import audit
from accounts.models import User
from common.forms import hidden_id
from common.secrets import encrypt
from holdings.holdingsiq.client.transport import check_url
from holdings.holdingsiq.models import SYNC_KIND, Connection
from holdings.models import Source
from jobs.forms import WhenForm
from jobs.models import Schedule

_ACCOUNT = ("url", "customer_id")


class ConnectionForm(WhenForm, forms.ModelForm[Connection]):
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=500,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[RegexValidator(r"^[!-~]+\Z", "A key has no spaces, accents or curly quotes. Copy it again.")],
        help_text="Stored encrypted, and never shown again.",
    )

    class Meta:
        model = Connection
        fields = ["name", "url", "customer_id", "strategy", "daily_quota"]
        help_texts = {
            "url": "EBSCO's sandbox is https://sandbox.ebsco.io, and has its own key.",
            "strategy": "Automatic loads only the changes where the account offers that, and otherwise a snapshot.",
            "daily_quota": "Requests a day: EBSCO allows 30,000 in production and 10,000 in the sandbox.",
        }

    def __init__(self, data: Any = None, *, instance: Connection | None = None) -> None:
        cron = instance.schedule.cron if instance and instance.schedule else ""
        super().__init__(data, instance=instance, initial=WhenForm.initial_for(cron))
        self.fields["repeat"].label = "Sync"
        self.fields["customer_id"].validators.append(
            RegexValidator(r"^\w[\w.@-]*\Z", "A customer ID has only letters, digits, dots and dashes.")
        )
        self.fields["api_key"].required = instance is None
        if instance:
            self.fields["api_key"].help_text = "Leave this empty to keep the stored key."

    @classmethod
    def with_changes(cls, changes: dict[str, Any], instance: Connection | None = None) -> Self:
        """For commands and the API, which give only some fields, and a schedule as `cron` alone."""
        unbound = cls(instance=instance)
        when = {"repeat": "cron" if changes["cron"] else ""} if "cron" in changes else {}
        return cls({field.name: field.initial for field in unbound} | changes | when, instance=instance)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Connection.objects.filter(name__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("There is already a connection with this name.")
        return name

    def clean_url(self) -> str:
        # EBSCO's documents give addresses with the account's path, which the client adds itself.
        url: str = self.cleaned_data["url"].partition("/rm/rmaccounts")[0].rstrip("/")
        try:
            check_url(url)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return url

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if self._moves_account():
            if self.instance.unfinished_jobs.exists():
                self.add_error(None, "The URL and customer ID cannot change while a job is using them.")
            if not data.get("api_key") and "api_key" not in self.errors:
                self.add_error(
                    "api_key", "Enter the key again: a stored key is never sent to another address or account."
                )
        return data

    def _moves_account(self) -> bool:
        given = self.cleaned_data
        return bool(self.instance.pk) and any(
            given.get(name, self.initial[name]) != self.initial[name] for name in _ACCOUNT
        )

    @sensitive_variables()
    @transaction.atomic
    def save_as(self, user: User | None) -> Connection:
        connection, is_new = self.instance, self.instance.pk is None
        if key := self.cleaned_data["api_key"]:
            connection.encrypted_key = encrypt(key)
        if is_new:
            # A removed connection leaves its holdings, which one of the same name takes up again.
            left = Source.objects.filter(name__iexact=connection.name, connection=None).last()
            connection.source = left or Source.objects.create()
            connection.save()
        elif self._moves_account():
            connection.note(transaction_id="", last_snapshot_at=None)
        schedule = connection.schedule or Schedule(kind=SYNC_KIND, params={"connection": connection.pk, "full": False})
        schedule.name, schedule.cron = f"Sync of {connection}", self.cleaned_data["cron"]
        schedule.owner = user or schedule.owner
        schedule.save()
        connection.schedule = schedule
        connection.save(update_fields=[*self.Meta.fields, "encrypted_key", "schedule"])
        Source.objects.filter(pk=connection.source_id).update(name=connection.name)
        changes = [] if is_new else audit.changes_in(self)
        audit.record(user, "Added connection" if is_new else "Changed connection", connection, changes)
        return connection


class VendorSearchForm(forms.Form):
    PACKAGES = "packages"

    q = forms.CharField(label="Search for", required=False, max_length=200, widget=forms.SearchInput)
    among = forms.ChoiceField(
        label="In",
        required=False,
        choices=[
            (PACKAGES, "Packages"),
            ("titlename", "Titles"),
            ("isxn", "Titles, by ISSN or ISBN"),
            ("publisher", "Titles, by publisher"),
            ("subject", "Titles, by subject"),
        ],
    )
    selection = forms.ChoiceField(
        required=False, choices=[("all", "Any"), ("selected", "Selected"), ("notselected", "Not selected")]
    )
    connection = forms.ModelChoiceField(Connection.objects.all(), empty_label=None)
    page = forms.IntegerField(min_value=1, max_value=100_000, required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        data = {"among": self.PACKAGES, "selection": "all", "page": 1, "q": ""}
        data |= {name: value for name, value in self.cleaned_data.items() if value}
        if data["among"] != self.PACKAGES and not data["q"]:
            raise forms.ValidationError({"q": "Say what to look for: HoldingsIQ does not list all of its titles."})
        return data


class FetchForm(forms.Form):
    """A package, by the vendor's ids."""

    connection = forms.ModelChoiceField(Connection.objects.all())
    provider = hidden_id()
    package = hidden_id()
