from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from accounts.roles import Role, requires, user_of
from catalog.edits.pruning import jobs
from catalog.edits.pruning.forms import PruneForm
from common.paging import paginate

SUGGESTED_AGE = timedelta(days=365)


@requires(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def prune(request: HttpRequest) -> HttpResponse:
    suggested = timezone.localdate() - SUGGESTED_AGE
    given = request.POST if request.method == "POST" else {"prune-before": suggested} | request.GET.dict()
    form = PruneForm(given, prefix="prune")  # A bare `before` is the pager's.
    if not form.is_valid():
        return render(request, "pruning/start.html", {"form": form})
    day = form.cleaned_data["before"]
    if request.method == "POST":
        return redirect(jobs.Prune.start(day, user_of(request)))
    page = paginate(jobs.losing_undo(day), ["-id"], request.GET)
    context = {"form": form, "day": day, "consequences": jobs.consequences(day), "page": page}
    return render(request, "pruning/start.html", context)
