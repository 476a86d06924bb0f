from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

from common import lock_timeout
from common.errors import InputError

API_PREFIXES = ("/api/", "/data-export-spring/")


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith(API_PREFIXES)


def refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    """An error in the form that the caller reads: JSON for scripts, text for a toast, or a page."""
    if is_api(request):
        return JsonResponse({"errors": [{"field": None, "message": message}]}, status=status)
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"message": message, "status": status, "back": _previous_page(request)}
    return render(request, "common/refusal.html", context, status=status)


def _previous_page(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    return referrer if url_has_allowed_host_and_scheme(referrer, request.headers.get("Host")) else ""


class InputErrorMiddleware:
    """Any view may raise InputError, and the user sees its message."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # PostgreSQL's text cannot hold it, and no search or name needs it.
        if "%00" in request.get_full_path():
            return refusal(request, "The address contains a NUL character.", 400)
        response = lock_timeout.answer(request, self.get_response)
        if isinstance(response, lock_timeout.TimedOut):
            return refusal(request, lock_timeout.BUSY, 400)
        if response.status_code == 405 and is_api(request):
            allowed = response["Allow"]
            response = refusal(request, f"This address takes only {allowed}.", 405)
            response["Allow"] = allowed
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if lock_timeout.is_cause_of(exception):
            return lock_timeout.TimedOut()
        return refusal(request, str(exception), 400) if isinstance(exception, InputError) else None
