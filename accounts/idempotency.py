"""A POST that is sent twice acts once.

A script or htmx names its request with an Idempotency-Key header. A plain form needs nothing: Django masks the CSRF
token anew for each page, so the token and the contents together tell one submission from another.
"""

import hashlib
from collections.abc import Callable

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH

from accounts.models import AnsweredRequest
from accounts.roles import user_of
from common.bulk import advisory_lock, fetch
from common.editing import SEEN
from common.middleware import is_api, refusal

LONGEST_KEY = 200
SECRET_NOT_KEPT = "That request was carried out. Its answer held a secret, and so was not kept."
SENT_TWICE = "That form was sent twice, and carried out once. To do the same again, reload its page first."


class IdempotencyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or not request.user.is_authenticated:
            return self.get_response(request)
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > LONGEST_KEY:
            return refusal(request, f"An Idempotency-Key may have at most {LONGEST_KEY} characters.", 400)
        if is_api(request):
            return self._once(request, key, _fingerprint(request)) if key else self.get_response(request)
        if not key and len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return self.get_response(request)
        fingerprint = _fingerprint(request)
        return self._once(request, f"form {key[:100]} {fingerprint}", fingerprint)

    @transaction.atomic
    def _once(self, request: HttpRequest, key: str, fingerprint: str) -> HttpResponse:
        """The answer commits together with what the request did. A simultaneous repeat waits for both."""
        user, from_script = user_of(request), is_api(request)
        advisory_lock(f"request {user.pk} {key}")
        if answer := AnsweredRequest.objects.filter(user=user, key=key).first():
            if answer.fingerprint != fingerprint:
                return refusal(request, "That Idempotency-Key was used for a different request.", 409)
            return _replay(request, answer)
        if not from_script and SEEN in request.POST:
            # Serialises saves of one page. Two at once would both pass the stale check of `common.editing`.
            advisory_lock(f"edit {request.path}")
        response = self.get_response(request)
        # A page's 4xx is not rolled back: it may have counted requests to a vendor, for example.
        if response.status_code >= (400 if from_script else 500):
            transaction.set_rollback(True)
        elif response.status_code < 400 and (from_script or _has_written()):
            answer = AnsweredRequest(user=user, key=key, fingerprint=fingerprint)
            _keep(answer, request, response)
        return response


def _has_written() -> bool:
    """Whether the transaction has written. If not, as when a form has errors, no answer is stored for replay."""
    return bool(fetch("SELECT pg_current_xact_id_if_assigned() IS NOT NULL")[0][0])


def _is_plain_form(request: HttpRequest) -> bool:
    return not is_api(request) and "HX-Request" not in request.headers


def _keep(answer: AnsweredRequest, request: HttpRequest, response: HttpResponse) -> None:
    if _is_plain_form(request):
        # No page is kept, since it may show a secret.
        response = HttpResponseRedirect(response.get("Location") or request.get_full_path())
    elif "no-store" in response.get("Cache-Control", ""):
        response = refusal(request, SECRET_NOT_KEPT, 409)
    answer.status, answer.body = response.status_code, response.content
    answer.headers = {name: value for name, value in response.items() if name != "Content-Length"}
    answer.save()


def _replay(request: HttpRequest, answer: AnsweredRequest) -> HttpResponse:
    if _is_plain_form(request):
        messages.info(request, SENT_TWICE)
    return HttpResponse(bytes(answer.body), status=answer.status, headers=answer.headers)


def _fingerprint(request: HttpRequest) -> str:
    digest = hashlib.sha256(request.get_full_path().encode())
    if request.content_type != "multipart/form-data":
        digest.update(request.body)
        return digest.hexdigest()
    # A multipart body's boundary differs at each sending, so its contents are compared instead.
    digest.update(request.POST.urlencode().encode())
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.hexdigest()
