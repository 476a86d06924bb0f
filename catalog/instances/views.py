from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.roles import Role, requires, user_of
from catalog import store
from catalog.instances.editing import save_instance
from catalog.instances.forms import InstanceForm, LoadForm
from catalog.instances.jobs import start_load
from catalog.instances.models import Instance
from catalog.models import Record
from common.editing import Seen
from common.errors import InputError
from common.forms import posted
from jobs import uploads


def _stored(uuid: UUID | None) -> dict[str, Any]:
    return Instance.objects.get(uuid=uuid).data if uuid else {}


@requires(Role.LIBRARIAN)
def edit(request: HttpRequest, uuid: UUID | None = None) -> HttpResponse:
    record = uuid and get_object_or_404(Record, uuid=uuid, generated=True)
    stored = _stored(uuid)
    form = InstanceForm(posted(request), stored)
    seen = Seen(request.POST, stored)
    if data := form.data():
        try:
            with transaction.atomic():
                store.lock_for_page()
                seen = Seen(request.POST, _stored(uuid))  # Again, since a load may have had the lock.
                seen.check()
                saved = save_instance(data, uuid)
        except InputError as error:
            form.description.add_error(None, str(error))
        except ValidationError as error:
            form.description.add_error(None, error)
        else:
            messages.success(request, "The bib is saved.")
            return redirect(saved)
    return render(request, "instances/form.html", {"form": form, "record": record, "seen": seen})


@requires(Role.CATALOGUER)
def load(request: HttpRequest) -> HttpResponse:
    form = LoadForm(request.POST, request.FILES) if request.method == "POST" else LoadForm()
    if form.is_valid():
        user = user_of(request)
        return redirect(start_load(uploads.store(form.cleaned_data["file"], user), user))
    return render(request, "instances/load.html", {"form": form, "button": "Load", "back": reverse("catalog:bibs")})
