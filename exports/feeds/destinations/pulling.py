"""The secret address and the mailed links, which need no sign-in. A file arrives when its last byte has been sent.

That byte may get no further than a socket's or a proxy's buffer. A person sees a failed download and uses the link
again, but a service may not. So its arrival is in doubt, unless the service says which file it has.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from mimetypes import guess_type

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls.converters import UUIDConverter
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.http import content_disposition_header, parse_etags
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from accounts.roles import public
from common.errors import InputError
from common.middleware import refusal
from exports.feeds import restores
from exports.feeds.destinations import outbox, packing
from exports.feeds.destinations.models import Delivery, Destination, State

_UUID = re.compile(UUIDConverter.regex)


@public
@require_safe
@never_cache
@transaction.atomic
def latest(request: HttpRequest, pk: int, secret: str) -> HttpResponseBase:
    found = get_object_or_404(Destination, pk=pk, kind=Destination.Kind.ADDRESS)
    if not constant_time_compare(secret, found.secret()):
        raise Http404
    destination = outbox.lock(pk)
    held = [tag.removeprefix("W/").strip('"') for tag in parse_etags(request.headers.get("If-None-Match", ""))]
    applied = _last_applied(destination, held)
    # A librarian who tries the address must not take the consumer's changes.
    counts = request.method == "GET" and not request.user.is_authenticated
    if applied and counts:
        outbox.end_doubt(destination, applied)
    delivery = (_following(destination, applied) if applied else None) or outbox.open_deliveries(destination).first()
    delivery = delivery or outbox.latest(destination)
    if not delivery or delivery.is_void:
        return refusal(request, "There is no file here yet.", 404)
    if delivery.state == State.ARRIVED and str(delivery.export.uuid) in held:
        return HttpResponse(status=304, headers={"ETag": _etag(delivery)})
    return _serve(request, delivery, counts=counts, in_doubt=not applied)


def _of_changes(destination: Destination) -> QuerySet[Delivery]:
    return destination.deliveries.filter(stream__isnull=False).exclude(state=State.REPLACED)


def _last_applied(destination: Destination, held: list[str]) -> int | None:
    """The number of the file of changes that the consumer says it has."""
    uuids = [tag for tag in held if _UUID.fullmatch(tag)]
    return _of_changes(destination).filter(export__uuid__in=uuids).values_list("number", flat=True).last()


def _following(destination: Destination, applied: int) -> Delivery | None:
    """The next file, even if kbapp took it for received, unless an earlier one is being sent again."""
    wanted = Q(state=State.OFFERED) | Q(number__gt=applied)
    return _of_changes(destination).filter(wanted).select_related("export").first()


@public
@csrf_exempt  # The secret in the address is the proof.
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@transaction.atomic
def link(request: HttpRequest, pk: int, secret: str) -> HttpResponseBase:
    """Only a POST downloads, since mail scanners follow every link."""
    found = get_object_or_404(Delivery, pk=pk, destination__kind=Destination.Kind.MAIL)
    if not constant_time_compare(secret, found.secret):
        raise Http404
    later = outbox.lock(found.destination_id).deliveries.filter(number__gte=found.number).select_related("export")
    delivery = next((each for each in later if not each.is_void), None)
    if not delivery or delivery.export.files_expired_at:
        return refusal(request, "This file is no longer offered. Ask the library for another.", 410)
    earlier = (
        outbox.open_deliveries(delivery.destination).filter(is_of_changes=True, number__lt=delivery.number).first()
    )
    delivery = earlier or delivery
    if request.method == "POST":
        return _serve(request, delivery, counts=True)
    context = {"delivery": delivery, "file": packing.pack(delivery)[0], "asked": found}
    return render(request, "destinations/link.html", context)


def _etag(delivery: Delivery) -> str:
    """Not the number, which a restored installation gives out again."""
    return f'"{delivery.export.uuid}"'


def _serve(request: HttpRequest, delivery: Delivery, *, counts: bool, in_doubt: bool = False) -> HttpResponseBase:
    """Always whole and through kbapp, since a range or a redirect to a bucket would not tell that it arrived."""
    if restores.is_ahead(delivery.stream_id):
        return refusal(request, "These files are held back until the library has checked them.", 503)
    try:
        [file] = packing.pack(delivery)
    except InputError as error:
        return refusal(request, f"{error} Ask the library to send everything again.", 410)
    if counts:
        Delivery.objects.filter(pk=delivery.pk, begun_at=None).update(begun_at=timezone.now())
    chunks = _to_arrival(delivery, file, in_doubt=in_doubt) if counts else file.chunks()
    kind = f"application/{file.compression}" if file.compression else guess_type(file.name)[0]
    response = StreamingHttpResponse(() if request.method == "HEAD" else chunks, kind or "application/octet-stream")
    response["Content-Disposition"] = content_disposition_header(True, file.name) or ""
    response["ETag"], response["X-Robots-Tag"] = _etag(delivery), "noindex"
    if file.size is not None:
        response["Content-Length"] = file.size
    return response


def _to_arrival(delivery: Delivery, file: packing.Packed, *, in_doubt: bool) -> Iterator[bytes]:
    yield from file.chunks()
    # The WSGI server resumes this generator only after it has written the last chunk.
    with suppress(InputError), transaction.atomic():  # The destination may have been removed meanwhile.
        destination = outbox.lock(delivery.destination_id)
        outbox.arrive(destination, delivery, [file.name], in_doubt=in_doubt)
