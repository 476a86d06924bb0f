from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import create_model

from accounts.roles import Role, api_requires, user_of
from imports.profiles import library
from imports.profiles.library import Entry
from imports.profiles.models import Kind
from imports.profiles.views import entry_or_404

router = Router(tags=["Import profiles"])


def _body(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "stock": entry.is_stock, "profile": entry.spec}


def _add_operations(kind: Kind) -> None:
    """The three kinds of profile have the same five operations, each with its own spec as the body."""
    spec_type: Any = library.SPECS[kind]
    out: Any = create_model(f"{kind.title()}Profile", id=(str, ...), stock=(bool, ...), profile=(spec_type, ...))
    noun, many, one = kind.label.lower(), f"/{kind}-profiles", f"/{kind}-profiles/{{profile_id}}"

    def named(verb: str, plural: str = "") -> dict[str, Any]:
        name = f"{verb}_{kind}_profile{plural}"
        return {"operation_id": name, "url_name": name, "summary": f"{verb.title()} {noun}{plural}"}

    @router.get(many, response=list[out], **named("list", "s"))
    @api_requires(Role.LIBRARIAN)
    def list_profiles(request: HttpRequest) -> list[dict[str, Any]]:
        return [_body(entry) for entry in library.entries(kind)]

    @router.post(many, response={201: out}, **named("add"))
    @api_requires(Role.CATALOGUER)
    def add_profile(request: HttpRequest, profile: spec_type) -> dict[str, Any]:
        return _body(library.save(kind, profile, user_of(request)))

    @router.get(one, response=out, **named("get"))
    @api_requires(Role.LIBRARIAN)
    def get_profile(request: HttpRequest, profile_id: str) -> dict[str, Any]:
        return _body(entry_or_404(kind, profile_id))

    @router.put(one, response=out, **named("replace"))
    @api_requires(Role.CATALOGUER)
    def replace_profile(request: HttpRequest, profile_id: str, profile: spec_type) -> dict[str, Any]:
        return _body(library.save(kind, profile, user_of(request), entry_or_404(kind, profile_id)))

    @router.delete(one, response={204: None}, **named("delete"))
    @api_requires(Role.CATALOGUER)
    def delete_profile(request: HttpRequest, profile_id: str) -> None:
        library.delete(entry_or_404(kind, profile_id), user_of(request))


for _kind in Kind:
    _add_operations(_kind)
