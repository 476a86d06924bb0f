"""An Idempotency-Key header makes an API request safe to send again."""

import hashlib
from collections.abc import Callable

from django.db import transaction
from django.http import HttpRequest, HttpResponse

from accounts.models import AnsweredRequest
from common.middleware import is_api, refusal

LONGEST_KEY = 200
SECRET_NOT_KEPT = "That request was carried out. Its answer held a secret, and so was not kept."


class IdempotencyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        key = request.headers.get("Idempotency-Key", "")
        if not (key and request.method == "POST" and is_api(request) and request.user.is_authenticated):
            return self.get_response(request)
        if len(key) > LONGEST_KEY:
            return refusal(request, f"An Idempotency-Key may have at most {LONGEST_KEY} characters.", 400)
        fingerprint = _fingerprint(request)
        # The key commits together with what the request did. A simultaneous retry waits on its unique index.
        with transaction.atomic():
            answer, is_first = AnsweredRequest.objects.get_or_create(
                user=request.user, key=key, defaults={"fingerprint": fingerprint}
            )
            if is_first:
                response = self.get_response(request)
                if response.status_code >= 400:
                    transaction.set_rollback(True)
                else:
                    is_secret = "no-store" in response.get("Cache-Control", "")
                    kept = refusal(request, SECRET_NOT_KEPT, 409) if is_secret else response
                    answer.status, answer.body = kept.status_code, kept.content
                    answer.save()
                return response
        if answer.fingerprint != fingerprint:
            return refusal(request, "That Idempotency-Key was used for a different request.", 409)
        return HttpResponse(bytes(answer.body), status=answer.status, content_type="application/json")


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
