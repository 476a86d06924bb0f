"""The test mail, for System status and the command."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.mail import send_mail
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts import audit
from accounts.models import User
from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.forms import problems

BODY = "kbapp can send mail. The owner of a scheduled job is told in this way when it fails.\n"


def server() -> str:
    """The mail server, as it is shown. Empty if there is none."""
    if not settings.EMAIL_HOST:
        return ""
    security = "implicit TLS" if settings.EMAIL_USE_SSL else "STARTTLS" if settings.EMAIL_USE_TLS else "no TLS"
    return f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT} ({security})"


class SendTestMailForm(forms.Form):
    address = forms.EmailField()

    def send(self, user: User | None) -> str:
        if not server():
            raise InputError("No mail server is set. Set KBAPP_MAIL_URL, and restart kbapp.")
        address = self.cleaned_data["address"]
        try:
            send_mail("Test mail from kbapp", BODY, None, [address])
        except (OSError, ValueError) as error:
            raise InputError(f"The mail could not be sent through {server()}: {error}") from error
        audit.record(user, "Sent a test mail", address)
        return f"{server()} accepted a test mail for {address}."


@requires(Role.ADMIN)
@require_POST
def send_test_mail(request: HttpRequest) -> HttpResponse:
    form = SendTestMailForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(" ".join(problems(form)))
        messages.success(request, form.send(user_of(request)))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("status")
