from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.roles import Role, requires, user_of
from common.encodings import EncodingForm
from common.errors import InputError
from common.text import is_id
from holdings.kbart import order
from holdings.kbart.forms import LoadForm
from holdings.kbart.jobs import LoadKbart
from holdings.models import Package, Provider
from jobs.models import Job


@requires(Role.CATALOGUER)
@require_http_methods(["GET", "POST"])
def load(request: HttpRequest) -> HttpResponse:
    form = LoadForm(request.POST, request.FILES) if request.method == "POST" else LoadForm()
    package = None
    if is_id(package_id := request.GET.get("package", "")):
        package = get_object_or_404(Package, pk=package_id, provider__source=None)
        for name, value in (("provider", package.provider.name), ("package", package.name)):
            form.fields[name] = forms.CharField(initial=value, disabled=True, strip=False)
    if form.is_valid():
        try:
            return redirect(form.start(form.cleaned_data["file"], user_of(request), package))
        except InputError as error:
            form.add_error("file", str(error))
    context = {
        "form": form,
        "package": package,
        "providers": Provider.objects.filter(source=None).order_by("name"),
        "recent": Job.objects.filter(kind=LoadKbart.name).order_by("-pk")[:10],
    }
    return render(request, "kbart/load.html", context)


@requires(Role.CATALOGUER)
@require_POST
def load_again(request: HttpRequest, job_id: int) -> HttpResponse:
    """Load an ended job's file in another encoding, or for real."""
    job, kind = get_object_or_404(Job, pk=job_id, kind=LoadKbart.name), LoadKbart()
    options = EncodingForm(request.POST).options()
    if not (options["dry_run"] or "confirmed" in request.POST) and (caution := kind.caution_of_newer_lists(job)):
        page = {"title": "Load an older list?", "button": "Load it anyway", "back": job.get_absolute_url()}
        return render(request, "kbart/older_list.html", {**page, **options, "caution": caution})
    params = order.params_of(job) | {"encoding": options["encoding"], "dry_run": options["dry_run"]}
    return redirect(kind.start(params, user_of(request)))
