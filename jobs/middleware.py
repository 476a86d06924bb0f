import shutil

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from common.errors import InputError
from common.middleware import refusal
from jobs import uploads


class UploadLimitMiddleware(MiddlewareMixin):
    """Refuses by the declared length, before a byte is read. Django never reads past that length."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        declared = str(request.META.get("CONTENT_LENGTH", ""))
        if not declared and "Transfer-Encoding" in request.headers:  # Django would take the body for empty.
            return refusal(request, "Send the body with a Content-Length, not in chunks.", 411)
        length = int(declared) if declared.isdecimal() else 0
        try:
            uploads.check_size(length)
        except InputError as error:
            return refusal(request, str(error), 413)
        if length > settings.FILE_UPLOAD_MAX_MEMORY_SIZE and length > shutil.disk_usage(settings.SCRATCH_FOLDER).free:
            return refusal(request, "The server's disk has no room for this file. Ask an admin to free some.", 507)
        return None
