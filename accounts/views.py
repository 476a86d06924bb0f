from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import after_sign_in, audit, throttle, tokens
from accounts.forms import TokenForm, UserForm
from accounts.models import User, caseless
from accounts.roles import Role, public, requires, user_of
from common.forms import posted
from common.lists import TextSearch
from common.paging import paginate


@public
def sign_in(request: HttpRequest) -> HttpResponse:
    context = {"single_sign_on": bool(settings.OIDC_ISSUER)}
    view = LoginView.as_view(
        template_name="accounts/sign_in.html", extra_context=context, redirect_authenticated_user=True
    )
    response: HttpResponse = view(request)  # type: ignore[assignment]
    return after_sign_in.remember(response) if request.method == "POST" and "Location" in response else response


sign_out = public(LogoutView.as_view())


@requires(Role.STAFF)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, secret = user_of(request), None
    form = TokenForm(posted(request))
    if form.is_valid():
        secret = tokens.make(request, form.cleaned_data["name"])
        form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": user.tokens.select_related("made_by")}
    return render(request, "accounts/account.html", context)


@requires(Role.STAFF)
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    user = user_of(request)
    token = tokens.revoke(request, token_id)
    messages.success(request, f"Revoked “{token}”.")
    return redirect("accounts:account") if token.user == user else redirect("accounts:edit_user", token.user_id)


@requires(Role.STAFF)
def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(user_of(request), posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        audit.record(user_of(request), "Changed own password", user_of(request).username)
        messages.success(request, "Your password is changed.")
        return redirect("accounts:account")
    return render(
        request,
        "common/form_page.html",
        {"title": "Change password", "form": form, "back": reverse("accounts:account")},
    )


@requires(Role.ADMIN)
def users(request: HttpRequest) -> HttpResponse:
    search, locked = TextSearch(request.GET, "Username, name or email"), throttle.locked_names()
    page = paginate(search.narrow(User.objects.all(), "username", "name", "email"), ["username"], request.GET)
    locked_out = [user for user in page if caseless(user.username) in locked]
    return render(request, "accounts/users.html", {"search": search, "page": page, "locked_out": locked_out})


@requires(Role.ADMIN)
def edit_user(request: HttpRequest, user_id: int | None = None) -> HttpResponse:
    edited = get_object_or_404(User, pk=user_id) if user_id else None
    title = f"Edit {edited.username}" if edited else "Add a user"
    form = UserForm(posted(request), instance=edited)
    if form.is_valid():
        saved = form.save_as(user_of(request))
        if saved == request.user:
            update_session_auth_hash(request, saved)
        messages.success(request, f"Saved {saved}.")
        if "is_active" in form.changed_data and not saved.is_active:
            # Their page shows what they leave behind.
            return redirect(reverse("accounts:edit_user", args=[saved.pk], fragment="schedules"))
        return redirect("accounts:users")
    context = {
        "title": title,
        "form": form,
        "back": reverse("accounts:users"),
        "edited": edited,
        "tokens": edited and edited.tokens.select_related("made_by"),
    }
    return render(request, "accounts/edit_user.html", context)


@requires(Role.ADMIN)
def audit_trail(request: HttpRequest) -> HttpResponse:
    search = TextSearch(request.GET, "Username, action or subject")
    page = paginate(audit.search(request.GET.get("q", "").strip()), ["-id"], request.GET)
    return render(request, "accounts/audit.html", {"page": page, "search": search})
