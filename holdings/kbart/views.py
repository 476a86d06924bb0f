from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.text import is_id
from holdings.kbart.forms import LoadForm
from holdings.kbart.jobs import LoadKbart
from holdings.models import Package, Provider
from jobs.models import Job


@requires(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def load(request: HttpRequest) -> HttpResponse:
    form = LoadForm(request.POST, request.FILES) if request.method == "POST" else LoadForm()
    package = None
    if is_id(package_id := request.GET.get("package", "")):
        package = get_object_or_404(Package, pk=package_id[:20], provider__source=None)
        for name, value in (("provider", package.provider.name), ("package", package.name)):
            form.fields[name] = forms.CharField(initial=value, disabled=True, strip=False)
    if form.is_valid():
        try:
            return redirect(form.start(form.cleaned_data["file"], user_of(request)))
        except InputError as error:
            form.add_error("file", str(error))
    context = {
        "form": form,
        "package": package,
        "providers": Provider.objects.filter(source=None).order_by("name"),
        "recent": Job.objects.filter(kind=LoadKbart.name).order_by("-pk")[:10],
    }
    return render(request, "kbart/load.html", context)
