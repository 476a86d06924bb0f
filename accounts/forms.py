from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db import transaction

from accounts import access, audit
from accounts.models import Role, Token, User
from common.editing import Editing


class UserForm(Editing, forms.ModelForm[User]):
    new_password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 10 characters. Leave it empty to keep the present one. "
        "A new one ends their sessions and tokens, and lifts a lock-out.",
    )

    class Meta:
        model = User
        fields = ["username", "name", "email", "role", "is_active"]
        help_texts = {
            "role": "Staff browse and download. Librarians also export and annotate. "
            "Cataloguers also import, load and edit. Admins also sync, configure and manage users.",
            "is_active": "Unticking this ends their sessions and tokens for good.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not self.instance.pk:
            password = self.fields["new_password"]
            password.required, password.label, password.help_text = (
                True,
                "Password",
                "At least 10 characters.",
            )
            self.initial["role"] = Role.STAFF

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if username != self.instance.username and User.objects.named(username).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("There is already a user with this name. Capitals make no difference.")
        return username

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            validate_password(password)
        return str(password)

    def clean(self) -> dict[str, Any]:
        super().clean()
        stays_admin = self.cleaned_data.get("role") == Role.ADMIN and self.cleaned_data.get("is_active")
        other_admins = User.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk=self.instance.pk)
        if self.instance.is_admin and not stays_admin and not other_admins.exists():
            raise forms.ValidationError("This is the only admin. Make someone else an admin first.")
        return self.cleaned_data

    @transaction.atomic
    def save_as(self, admin: User | None) -> User:
        user, is_new = self.instance, not self.instance.pk
        changes = audit.changes_in(self, is_new=is_new)
        if password := self.cleaned_data["new_password"]:
            user.set_password(password)
        user.save(update_fields=None if is_new else [*self.Meta.fields, *(["password"] if password else [])])
        if password and not is_new:
            changes.append(access.reset(user))
        elif not is_new and "is_active" in self.changed_data and not user.is_active:
            changes.append(access.end(user))
        audit.record(admin, "Added user" if is_new else "Changed user", user.username, changes or ["no change"])
        return user


class TokenForm(forms.ModelForm[Token]):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "Name of a new token"}
