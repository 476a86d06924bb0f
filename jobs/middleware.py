from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from common.errors import InputError
from common.middleware import refusal
from jobs import uploads


class UploadLimitMiddleware(MiddlewareMixin):
    """Refuses by the declared length, before a byte is read. Django never reads past that length."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = str(request.META.get("CONTENT_LENGTH", ""))
        try:
            uploads.check_size(int(length) if length.isdecimal() else 0)
        except InputError as error:
            return refusal(request, str(error), 413)
        return None
