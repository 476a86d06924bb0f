from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.roles import Role, requires, user_of
from common.encodings import EncodingForm
from common.errors import InputError
from common.forms import posted
from holdings.localdata.forms import LocalDataForm
from holdings.localdata.jobs import LoadLocalData
from jobs.models import Job


@requires(Role.LIBRARIAN)
@require_http_methods(["GET", "POST"])
def load(request: HttpRequest) -> HttpResponse:
    form = LocalDataForm(posted(request), request.FILES or None, initial={"package": request.GET.get("package")})
    if form.is_valid():
        try:
            return redirect(form.start(form.cleaned_data["file"], user_of(request)))
        except InputError as error:
            form.add_error("file", str(error))
    recent = Job.objects.filter(kind=LoadLocalData.name).order_by("-pk")[:10]
    return render(request, "localdata/load.html", {"form": form, "recent": recent})


@requires(Role.LIBRARIAN)
@require_POST
def load_again(request: HttpRequest, job_id: int) -> HttpResponse:
    """Load an ended job's file in another encoding, or for real."""
    job = get_object_or_404(Job, pk=job_id, kind=LoadLocalData.name)
    return redirect(LoadLocalData.start(job.params | EncodingForm(request.POST).options(), user_of(request)))
