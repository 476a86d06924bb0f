"""Every address, tried by every role. access.toml says who should get in."""

import re
import tomllib
from pathlib import Path

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts.models import Role, User
from kbapp.api import api, folio_api

PUBLIC = -1
LEVELS = {
    "public": PUBLIC,
    "staff": Role.STAFF,
    "librarian": Role.LIBRARIAN,
    "cataloguer": Role.CATALOGUER,
    "admin": Role.ADMIN,
}
TABLE = tomllib.loads(Path(__file__).with_name("access.toml").read_text())
NEEDS = {address: LEVELS[level] for level, addresses in TABLE.items() for address in addresses}


def pages(patterns, prefix="/"):
    for each in patterns:
        if not isinstance(each, URLResolver):
            yield prefix + str(each.pattern)
        elif each.namespace not in ("api", "folio"):
            yield from pages(each.url_patterns, prefix + str(each.pattern))


def operations():
    for each in (api, folio_api):
        for path, methods in each.get_openapi_schema()["paths"].items():
            yield from (f"{method.upper()} {path}" for method in methods)


def filled_in(address):
    address = re.sub(r"<uuid:\w+>|\{uuid\}", "00000000-0000-4000-8000-000000000000", address)
    return re.sub(r"<[^>]+>|\{\w+\}", "999999", address)


def is_refused(response):
    assert response.status_code < 500
    return response.status_code in (401, 403) or response.get("Location", "").startswith("/accounts/sign-in/?")


def test_the_table_lists_every_address():
    assert sorted(NEEDS) == sorted({*pages(get_resolver().url_patterns), *operations()})


@pytest.mark.parametrize("level", [PUBLIC, *Role], ids=lambda level: getattr(level, "label", "Signed out"))
def test_each_role_gets_in_exactly_where_it_should(level, client_for, api_for):
    browser = script = Client()
    if level != PUBLIC:
        user = User.objects.create(username="someone", role=level)
        browser, script = client_for(user), api_for(user)

    refused = {}
    for address in NEEDS.keys() - {"/accounts/sign-out/"}:
        method, _, path = filled_in(address).rpartition(" ")
        responses = [script.generic(method, path)] if method else [browser.get(path), browser.post(path)]
        refused[address] = {is_refused(response) for response in responses}

    assert refused == {address: {level < NEEDS[address]} for address in refused}
