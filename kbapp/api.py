"""The API's root: every app's router, and errors that name the field."""

from collections.abc import Iterable

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Router, errors
from ninja.security import HttpBearer

from accounts.roles import public
from common.errors import InputError
from common.middleware import refusal
from jobs import handover
from kbapp import status
from kbapp.api_input import StorableParser, refuse_unknown_names
from kbapp.discovery import modules_named


class PersonalToken(HttpBearer):
    """Tells the schema about the token, which accounts.middleware has already checked."""

    def __call__(self, request: HttpRequest) -> bool:
        return request.user.is_authenticated

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return self(request)


def _field_errors(problems: Iterable[tuple[str, str]]) -> JsonResponse:
    found = [{"field": None if field in ("", NON_FIELD_ERRORS) else field, "message": text} for field, text in problems]
    return JsonResponse({"errors": found}, status=422)


def _explain(request: HttpRequest, error: Exception) -> HttpResponse:
    match error:
        case errors.ValidationError():
            # A body's location opens with the name of the operation's argument, which callers never see.
            places = [each["loc"][2 if each["loc"][0] == "body" else 1 :] for each in error.errors]
            return _field_errors(
                (".".join(map(str, place)), each["msg"]) for place, each in zip(places, error.errors, strict=True)
            )
        case ValidationError():
            by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
            return _field_errors((field, text) for field, texts in by_field.items() for text in texts)
        case errors.HttpError(__cause__=ValidationError() as cause):  # From the parser.
            return _explain(request, cause)
        case errors.HttpError():
            return refusal(request, error.message, error.status_code)
        case PermissionDenied():
            return refusal(request, str(error), 403)
        case Http404():
            return refusal(request, "There is no such item.", 404)
    return refusal(request, str(error), 400)


def _build(name: str, title: str, routers: Iterable[Router]) -> NinjaAPI:
    built = NinjaAPI(
        title=title,
        urls_namespace=name,
        auth=PersonalToken(),
        parser=StorableParser(),
        docs_url=None,
        docs_decorator=public,
    )
    for kind in (errors.ValidationError, ValidationError, errors.HttpError, Http404, PermissionDenied, InputError):
        built.add_exception_handler(kind, _explain)  # type: ignore[arg-type]
    for router in routers:
        built.add_router("", router)
    return built


_modules = modules_named("api", settings.PROJECT_APPS)
_routers = {app: module.router for app, module in _modules.items() if app != "common"}
folio_api = _build("folio", "FOLIO's export job API", [_routers.pop("exports.folio")])
api = _build("api", "kbapp API", [*_routers.values(), handover.router, status.router])
refuse_unknown_names(api)
