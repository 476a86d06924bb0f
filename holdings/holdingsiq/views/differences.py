from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from common.paging import paginate
from common.text import is_id
from holdings.holdingsiq import differences
from holdings.holdingsiq.jobs import ExportDifferences
from holdings.models import Package


def _package(request: HttpRequest) -> Package | None:
    text = request.GET.get("package", "")
    return get_object_or_404(Package, pk=text if is_id(text) else 0) if text else None


@requires(Role.STAFF)
def report(request: HttpRequest) -> HttpResponse:
    package = _package(request)
    package_id = package.pk if package else None
    page = paginate(differences.titles(package_id), ["package_id", "sort_title", "id"], request.GET)
    rows = differences.rows([] if page.before else differences.packages(package_id), page)
    return render(request, "holdingsiq/differences.html", {"package": package, "page": page, "rows": [*rows]})


@requires(Role.LIBRARIAN)
@require_POST
def export(request: HttpRequest) -> HttpResponse:
    job = ExportDifferences.start(_package(request), user_of(request))
    return render(request, "jobs/toast.html", {"job": job, "text": "Writing the list of differences."})
