from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.roles import Role, requires, user_of
from common.forms import posted
from transfers.servers import connecting, forms
from transfers.servers.models import Server


@requires(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def server(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Server, pk=pk)
    form = forms.ServerForm(found, posted(request))
    if form.is_valid():
        messages.success(request, f"Saved {form.save_as(user_of(request))}.")
        return redirect(found)
    return render(request, "servers/server.html", {"title": found.origin, "server": found, "form": form})


@requires(Role.ADMIN)
@require_POST
def accept_host_key(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Server, pk=pk)
    connecting.accept_host_key(found, request.POST.get("fingerprint", ""), user_of(request))
    messages.success(request, "Accepted the new host key.")
    return redirect(found)
