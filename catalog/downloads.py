from django.http import HttpResponse
from django.utils.http import content_disposition_header

from catalog.history import version_or_404
from catalog.marc import stored
from catalog.marc.formats import FORMATS, MARC
from catalog.models import Record
from common.errors import InputError


def download(record: Record, format_name: str, version: int | None) -> HttpResponse:
    """One version of a record as a file; the current one by default."""
    data = bytes(version_or_404(record, version).marc)
    if format_name not in FORMATS:
        raise InputError(f"The format must be one of: {', '.join(FORMATS)}.")
    file_format = FORMATS[format_name]
    if file_format is MARC and stored.is_oversize(data):
        raise InputError("This record is too large for ISO 2709. Download it as MARCXML.")
    name = f"{record.uuid}{f'-v{version}' if version else ''}.{file_format.extension}"
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return HttpResponse(file_format.document([data]), content_type=file_format.content_type, headers=headers)
