"""Signing in from a download link. A redirect straight to the file would leave the sign-in form on screen."""

from collections.abc import Callable
from urllib.parse import quote, unquote, urlsplit

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

DESTINATION = "destination_after_sign_in"


def remember(redirect: HttpResponse) -> HttpResponse:
    """Remember in a cookie where the sign-in redirects to."""
    if (path := urlsplit(redirect["Location"]).path) != "/":
        redirect.set_cookie(DESTINATION, quote(unquote(path)), max_age=60, httponly=True, samesite="Lax")
    return redirect


def answer(request: HttpRequest, get_response: Callable[[HttpRequest], HttpResponse]) -> HttpResponse:
    """Middleware: if that redirect leads to a file, answer with a page that starts the download."""
    if request.method != "GET" or request.COOKIES.get(DESTINATION) != quote(request.path):
        return get_response(request)
    with transaction.atomic():
        response = get_response(request)
        is_in_bucket = bool(urlsplit(response.get("Location", "")).netloc)
        if is_in_bucket or response.get("Content-Disposition", "").startswith("attachment"):
            response = render(request, "accounts/downloading.html")
            response["Refresh"] = f"0; url={request.get_full_path()}"
            response["Cache-Control"] = "no-store"
            transaction.set_rollback(True)  # Or the audit trail would list two downloads.
    response.delete_cookie(DESTINATION)
    return response
