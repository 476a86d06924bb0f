from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from common.paging import PAGE_SIZE
from holdings.history.forms import HistoryForm
from holdings.history.jobs import ExportTitleChanges


@requires(Role.STAFF)
def changes(request: HttpRequest) -> HttpResponse:
    form = HistoryForm(request.GET)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        history = form.history()
        page = history.page(request.GET)
        context |= {
            "history": history,
            "page": page,
            "renamings": [] if page.before else history.renamings()[:PAGE_SIZE],
            "rows": [(change, history.dates[change.job_id]) for change in page],
        }
    return render(request, "history/changes.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def export(request: HttpRequest) -> HttpResponse:
    job = ExportTitleChanges.start(HistoryForm(request.POST).history(), user_of(request))
    return render(request, "jobs/toast.html", {"job": job, "text": "Writing the list of changes."})
