"""The views that Django calls when a request goes wrong."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from common.middleware import is_api, refusal


def unreadable(request: HttpRequest, exception: Exception) -> HttpResponse:
    match exception:
        case RequestDataTooBig():
            megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 1024**2
            return _early_refusal(request, f"Apart from files, a request may hold at most {megabytes} MB.", 413)
        case TooManyFieldsSent():
            fields = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
            return _early_refusal(request, f"A request may have at most {fields:,} fields.", 413)
        case DisallowedHost():
            return _early_refusal(request, "kbapp does not know itself by this address. Set KBAPP_URL to it.", 400)
    return _early_refusal(request, "The request is damaged or cut short. Send it again.", 400)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, str(exception) or "You may not open this page.", 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, "There is nothing at this address.", 404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, "That form was out of date. Go back, reload the page and try again.", 403)


def crashed(request: HttpRequest) -> HttpResponse:
    return _early_refusal(request, "Something went wrong inside kbapp. The server log has the details.", 500)


def _early_refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if is_api(request) or "HX-Request" in request.headers:
        return refusal(request, message, status)
    # With no menu, since that needs the request and the database, either of which may be what failed.
    return render(None, "common/refusal.html", {"message": message}, status=status)
