import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts.forms import UserForm
from accounts.models import Role


class Command(BaseCommand):
    help = "Add an admin with a random password, shown once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        password = secrets.token_urlsafe(12)
        form = UserForm({"username": username, "role": Role.ADMIN, "is_active": True, "new_password": password})
        if not form.is_valid():
            raise CommandError(" ".join(map(str, form.errors["username"])))
        form.save_as(None)
        self.stdout.write(
            f"Sign in with these. The password is shown only this once.\n  Username: {username}\n  Password: {password}"
        )
