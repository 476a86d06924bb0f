"""Who may open what. A view that declares nothing is open to nobody."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse
from ninja.decorators import decorate_view

from accounts.models import Role, User
from common.middleware import refusal

__all__ = ["Role", "api_requires", "public", "requires", "user_of"]

View = TypeVar("View", bound=Callable[..., Any])


def requires(role: Role) -> Callable[[View], View]:
    def declare(view: View) -> View:
        view.required_role = role  # type: ignore[attr-defined]
        return view

    return declare


def public(view: View) -> View:
    view.is_public = True  # type: ignore[attr-defined]
    return view


def api_requires(role: Role) -> Callable[[View], View]:
    """For API operations, below @router.get(...). Checked before the request's body is read."""

    def guard(operation: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(operation)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            return refuse_below(role, request) or operation(request, *args, **kwargs)

        return guarded

    return lambda view: decorate_view(guard)(requires(role)(view))


def refuse_below(role: Role, request: HttpRequest) -> HttpResponse | None:
    held = user_of(request).role
    if held >= role:
        return None
    if held == Role.NONE:
        return refusal(request, "Your account has no role yet. Ask an admin to give you one.", 403)
    return refusal(request, f"This needs the {role.label.lower()} role. An admin can give it to you.", 403)


def user_of(request: HttpRequest) -> User:
    """The signed-in user, in a view that has one."""
    assert isinstance(request.user, User)
    return request.user
