"""Checks that every API request gets, so that no operation has to make them."""

import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from ninja import NinjaAPI
from ninja.parser import Parser

from kbapp.api_reference import inputs_of, outputs_of

DEEPEST_JSON = 32
PATH_PARAMETER = re.compile(r"<[^>]*>|\{[^}]*\}")


class StorableParser(Parser):
    """Lets through only what PostgreSQL can hold. orjson itself refuses lone surrogates, NaN and infinity."""

    def parse_body(self, request: HttpRequest) -> Any:
        try:
            body = orjson.loads(request.body.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise ValidationError(f"The body is not valid JSON: {error}.") from None
        _check(body)
        return body

    def parse_querydict(self, data: MultiValueDict[str, Any], list_fields: list[str], request: HttpRequest) -> Any:
        parsed = super().parse_querydict(data, list_fields, request)
        _check(parsed)
        return parsed


def _check(value: Any, place: tuple[str | int, ...] = ()) -> None:
    def refuse(message: str) -> None:
        raise ValidationError({".".join(map(str, place)): message})

    match value:
        case dict() | list() if len(place) == DEEPEST_JSON:
            refuse(f"This is nested more than {DEEPEST_JSON} deep.")
        case dict():
            for name, each in value.items():
                _check(name, place)
                _check(each, (*place, name))
        case list():
            for position, each in enumerate(value):
                _check(each, (*place, position))
        case str() if "\0" in value:
            refuse("Text cannot hold a NUL character.")
        case int() | float() if abs(value) >= 2**63:
            refuse("This number is too large.")


def refuse_unknown_names(api: NinjaAPI) -> None:
    """A misspelt filter or option must not quietly widen an export, or turn a dry run into a real one."""

    def guard(operation: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(operation)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            assert request.resolver_match
            known = known_names(api)[request.method, PATH_PARAMETER.sub("", f"/{request.resolver_match.route}")]
            unknown = request.GET.keys() - known["query"]
            if request.method in ("POST", "PUT", "PATCH"):
                unknown |= _names_in_body(request) - known["body"]
            if unknown:
                raise ValidationError(dict.fromkeys(sorted(unknown), "This operation takes no such field here."))
            return operation(request, *args, **kwargs)

        return guarded

    api.add_decorator(guard)


@cache
def known_names(api: NinjaAPI) -> dict[tuple[str | None, str], dict[str, set[str]]]:
    schema, found = api.get_openapi_schema(), {}
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            inputs = inputs_of(operation, schema)
            # An update may send back the read-only fields that it or a GET gave.
            answering = (operation, methods.get("get", operation)) if method in ("put", "patch") else ()
            body = [each for each in inputs if each["place"] not in ("query", "path")]
            body += [field for each in answering for field in outputs_of(each, schema)]
            found[method.upper(), PATH_PARAMETER.sub("", path)] = {
                "query": {each["name"] for each in inputs if each["place"] == "query"},
                "body": {each["name"] for each in body},
            }
    return found


def _names_in_body(request: HttpRequest) -> set[str]:
    # curl labels any body as a form unless told otherwise, and JSON is read whatever its label.
    if request.content_type != "multipart/form-data" and request.body.lstrip().startswith(b"{"):
        return set(StorableParser().parse_body(request))
    return {*request.POST, *request.FILES}
