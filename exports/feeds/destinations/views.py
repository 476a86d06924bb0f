from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from accounts.roles import Role, requires, user_of
from common.forms import posted
from exports.feeds import saved
from exports.feeds.destinations import forms, outbox
from exports.feeds.destinations.models import Destination


@requires(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, saved_id: int) -> HttpResponse:
    schedule = get_object_or_404(saved.saved_exports(), pk=saved_id)
    form = forms.DestinationForm(posted(request), schedule, user_of(request))
    if form.is_valid():
        destination = form.save()
        messages.success(request, f"Saved the destination of “{destination}”.")
        return redirect(destination)
    context = {"title": f"Destination of {schedule}", "form": form}
    return render(request, "destinations/form.html", context | {"back": reverse("feeds:saved_detail", args=[saved_id])})


@requires(Role.ADMIN)
@require_POST
def remove(request: HttpRequest, saved_id: int) -> HttpResponse:
    outbox.remove(get_object_or_404(Destination, schedule=saved_id), user_of(request))
    messages.success(request, "Removed the destination. Files now stay in the Export manager.")
    return redirect("feeds:saved_detail", saved_id)


@requires(Role.ADMIN)
@require_POST
def revoke(request: HttpRequest, saved_id: int) -> HttpResponse:
    destination = forms.revoke(get_object_or_404(Destination, schedule=saved_id), user_of(request))
    messages.success(request, "Give the consumer its new address." if destination.address() else "Revoked the links.")
    return redirect(destination)


@requires(Role.LIBRARIAN)
@require_POST
def retry(request: HttpRequest, saved_id: int) -> HttpResponse:
    return redirect(outbox.send_now(get_object_or_404(Destination, schedule=saved_id), user_of(request)))


@requires(Role.LIBRARIAN)
@require_POST
def send_again(request: HttpRequest, saved_id: int, number: int) -> HttpResponse:
    destination = get_object_or_404(Destination, schedule=saved_id)
    first, *later = outbox.send_again(destination, number, user_of(request))
    messages.success(request, f"Delivery {first} goes again{', and those after it' if later else ''}.")
    return redirect(destination)
