"""Giving one user's schedules to another, who then hears of their failures."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST
from ninja import Field, Router, Schema

from accounts import audit
from accounts.models import User
from accounts.roles import Role, api_requires, requires, user_of
from common.api import valid
from common.errors import InputError
from common.forms import problems
from jobs import declarations
from jobs.models import Schedule

router = Router(tags=["Users, tokens and the audit trail"])


class HandOverForm(forms.Form):
    to = forms.ModelChoiceField(
        User.objects.none(),
        label="Hand them over to",
        empty_label="Choose someone",
        error_messages={"invalid_choice": "Choose another user, who may sign in and whose role may run them all."},
    )

    def __init__(self, owner: User, data: dict[str, object] | None = None) -> None:
        super().__init__(data)
        self.owner, self.schedules = owner, list(owner.schedules.all())
        role = max((declarations.get(each.kind).role for each in self.schedules), default=Role.LIBRARIAN)
        heirs: QuerySet[User] = User.objects.filter(is_active=True, role__gte=role).exclude(pk=owner.pk)
        self.fields["to"].queryset = heirs  # type: ignore[attr-defined]

    @transaction.atomic
    def save(self, admin: User) -> int:
        heir = self.cleaned_data["to"]
        for schedule in self.schedules:
            audit.record(admin, "Handed over schedule", schedule, [f"owner {self.owner.username} → {heir.username}"])
        return self.owner.schedules.filter(pk__in=[each.pk for each in self.schedules]).update(owner=heir)


def warnings() -> dict[str, str]:
    """For the admin's home page: the schedules whose owner has left or lost their role, each with its address."""
    found = {}
    unfit = Q(owner__is_active=False) | Q(owner__role__lt=Role.ADMIN)
    for schedule in Schedule.objects.filter(unfit).select_related("owner").defer("params"):
        owner = schedule.owner
        if owner and not (owner.is_active and owner.role >= declarations.get(schedule.kind).role):
            address = reverse("accounts:edit_user", args=[owner.pk])
            found[f"{owner} may no longer run their schedules. Hand them over."] = f"{address}#schedules"
    return found


@requires(Role.ADMIN)
@require_POST
def hand_over(request: HttpRequest, user_id: int) -> HttpResponse:
    form = HandOverForm(get_object_or_404(User, pk=user_id), {"to": request.POST.get("to")})
    if not form.is_valid():
        raise InputError(" ".join(problems(form)))
    count = form.save(user_of(request))
    messages.success(request, f"Handed {count} schedule{pluralize(count)} over to {form.cleaned_data['to']}.")
    return redirect("accounts:users")


class HandOverIn(Schema):
    to: int = Field(description="The id of the new owner.")


class HandOverOut(Schema):
    handed_over: int


@router.post("/users/{int:user_id}/hand-over", response=HandOverOut)
@api_requires(Role.ADMIN)
def hand_over_schedules(request: HttpRequest, user_id: int, fields: HandOverIn) -> HandOverOut:
    """Give all of a user's saved exports and syncs to another."""
    form = valid(HandOverForm(get_object_or_404(User, pk=user_id), fields.dict()))
    return HandOverOut(handed_over=form.save(user_of(request)))
