from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from accounts import audit
from accounts.models import Role, Token, User
from common.editing import Editing


class UserForm(Editing, forms.ModelForm[User]):
    new_password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 10 characters. Leave it empty to keep the present one.",
    )

    class Meta:
        model = User
        fields = ["username", "name", "email", "role", "is_active"]
        help_texts = {
            "role": "Staff browse and download. Librarians also export and annotate. "
            "Admins also load, sync, configure and manage users."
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

    def save_as(self, admin: User | None) -> User:
        action = "Changed user" if self.instance.pk else "Added user"
        if self.cleaned_data["new_password"]:
            self.instance.set_password(self.cleaned_data["new_password"])
        user = self.save()
        changed = ", ".join(str(self[name].label).lower() for name in self.changed_data)
        audit.record(admin, action, f"{user.username} ({user.get_role_display().lower()}): {changed or 'no change'}")
        return user


class TokenForm(forms.ModelForm[Token]):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "Name of a new token"}
