"""A feed's secret address."""

import gzip
import re

from csp.constants import NONE, UNSAFE_INLINE
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from accounts.roles import public
from common.errors import InputError
from exports.oai import feeds, verbs
from exports.oai.catching_up import BusyError
from exports.oai.models import Feed

RETRY_SECONDS = 10
# Not "gzip;q=0", which refuses it.
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)


@public
# Browsers show XML with inline styles. The decorator is typed only for views with no arguments.
@csp_replace({"default-src": [NONE], "style-src": [UNSAFE_INLINE]})  # type: ignore[arg-type]
@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def answer(request: HttpRequest, secret: str) -> HttpResponse:
    query = request.GET.copy()
    query.update(request.POST)
    try:
        feed = feeds.with_secret(secret)
        harvester = request.headers.get("User-Agent", "")
        body = verbs.respond(feed.pk, query, feeds.address_with(secret, request), harvester)
    except Feed.DoesNotExist:
        return _refusal("There is no feed at this address. It may have been revoked.", 404)
    except BusyError:
        return _refusal("The feed is taking in changes. Ask again shortly.", 503, {"Retry-After": str(RETRY_SECONDS)})
    except InputError:
        # Not 503, which VuFind would repeat without end. The reason may name what the feed leaves out.
        return _refusal("The feed needs its administrator. Its page in kbapp says why.", 500)
    headers = {"Vary": "Accept-Encoding", "X-Robots-Tag": "noindex"}
    if _TAKES_GZIP.search(request.headers.get("Accept-Encoding", "")):
        # Django's own middleware uses level 6, which takes longer than making the response.
        body, headers["Content-Encoding"] = gzip.compress(body, compresslevel=1), "gzip"
    return HttpResponse(body, content_type="text/xml; charset=utf-8", headers=headers)


def _refusal(message: str, status: int, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(f"{message}\n", content_type="text/plain; charset=utf-8", status=status, headers=headers)
