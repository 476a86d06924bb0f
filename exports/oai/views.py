from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.forms import posted
from exports.oai import feeds, overview
from exports.oai.catching_up import BusyError, catch_up
from exports.oai.forms import FeedForm
from exports.oai.models import WHOLE_FEED, Feed
from exports.oai.pages import identifier_prefix
from exports.oai.sets import spec_of


@requires(Role.STAFF)
@never_cache
@require_GET
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    feed = get_object_or_404(Feed.objects.select_related("stream", "profile"), pk=pk)
    context = {
        "feed": feed,
        "gets": overview.gets(feed),
        "restored": overview.RESTORED,
        "prefix": identifier_prefix(feed),
        "searches": {spec_of(search): search for search in feed.searches.all()},
        "harvests": list(feed.harvests.all()),
    }
    try:
        context["address"] = user_of(request).is_admin and feeds.address_of(feed, request)
    except InputError:
        messages.warning(
            request, "The address was saved under another KBAPP_SECRET_KEY. It works, but cannot be shown."
        )
    return render(request, "oai/feed.html", context)


@requires(Role.STAFF)
@require_GET
def counts(request: HttpRequest, pk: int) -> HttpResponse:
    """The feed's page fetches this after it loads, since the feed catches up first."""
    entries = get_object_or_404(Feed, pk=pk).entries.filter(spec=WHOLE_FEED)
    if problem := _failure_to_catch_up(pk):
        return render(request, "oai/counts.html", {"problem": problem})
    found = entries.aggregate(live=Count("stamp", Q(deleted=False)), gone=Count("stamp", Q(deleted=True)))
    return render(request, "oai/counts.html", found)


@requires(Role.STAFF)
@require_GET
def pending(request: HttpRequest, pk: int) -> HttpResponse:
    """For the list of consumers."""
    feed = get_object_or_404(Feed, pk=pk)
    if problem := _failure_to_catch_up(pk):
        return render(request, "oai/counts.html", {"problem": problem})
    found = overview.pending(feed)
    return render(request, "feeds/pending.html", {"counts": found, "total": sum(found.values())})


def _failure_to_catch_up(pk: int) -> str:
    try:
        catch_up(pk)
    except BusyError:
        return "It is still taking in changes."
    except InputError as error:
        return str(error)
    return ""


@requires(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    feed = get_object_or_404(Feed, pk=pk) if pk is not None else None
    form = FeedForm(posted(request), feed)
    if form.is_valid():
        return redirect(form.save_as(user_of(request)))
    context = {
        "form": form,
        "title": "Edit OAI-PMH feed" if feed else "New OAI-PMH feed",
        "intro": "Records that leave it are reported as deleted."
        if feed
        else "A secret address from which a discovery layer or a union catalogue harvests your records.",
        "button": "Save" if feed else "Create feed",
        "back": feed.get_absolute_url() if feed else reverse("feeds:consumers"),
    }
    return render(request, "oai/form.html", context)


@requires(Role.ADMIN)
@require_POST
def renew(request: HttpRequest, pk: int) -> HttpResponse:
    feed = get_object_or_404(Feed, pk=pk)
    feeds.renew_address(feed, user_of(request))
    messages.success(request, "The feed has a new address. Its harvesters can go on there from where they were.")
    return redirect(feed)


@requires(Role.ADMIN)
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    feed = get_object_or_404(Feed, pk=pk)
    feeds.revoke_address(feed, user_of(request))
    return redirect(feed)


@requires(Role.ADMIN)
@require_POST
def carry_on(request: HttpRequest, pk: int) -> HttpResponse:
    feeds.carry_on(feed := get_object_or_404(Feed, pk=pk), user_of(request))
    return redirect(feed)


@requires(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    feed = get_object_or_404(Feed, pk=pk)
    feeds.delete(feed, user_of(request))
    messages.success(request, f"Deleted “{feed}”.")
    return redirect("feeds:consumers")
