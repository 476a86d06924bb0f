"""What all of the API's operations have in common."""

import io
import re
from collections import Counter

import pytest
from pydantic import BaseModel

from accounts.models import Role, User
from jobs.models import Job
from kbapp.api import api

JSON = "application/json"
UNKNOWN = "This operation takes no such field here."


@pytest.mark.parametrize(
    ("body", "field", "message"),
    [
        ('{"name": "a\\u0000"}', "name", "Text cannot hold a NUL character."),
        ('{"a\\u0000": 1}', None, "Text cannot hold a NUL character."),
        ('{"name": "\\ud800"}', None, "The body is not valid JSON"),
        ('{"name": NaN}', None, "The body is not valid JSON"),
        (b'{"name": "\xe9"}', None, "The body is not valid JSON"),
        ('{"name": [9223372036854775808]}', "name.0", "This number is too large."),
        ('{"name": ' + "[" * 40 + "]" * 40 + "}", "name" + ".0" * 31, "This is nested more than 32 deep."),
        ('{"name": "a", "items": "bibs", "fliter": "q=x"}', "fliter", UNKNOWN),
        ('{"name": "a"}', "items", "Field required"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_body_is_refused_by_field(api_for, admin, body, field, message):
    response = api_for(admin).post("/api/streams", body, JSON)

    [error] = response.json()["errors"]
    assert (response.status_code, error["field"], error["message"][: len(message)]) == (422, field, message)


def test_a_misspelt_or_misplaced_option_starts_no_job(api_for, admin):
    with io.BytesIO(b"records") as file:
        response = api_for(admin).post("/api/imports?dry_run=true", {"file": file, "dryrun": "true"})

    assert response.json() == {"errors": [{"field": name, "message": UNKNOWN} for name in ("dry_run", "dryrun")]}
    assert not Job.objects.exists()


def test_null_leaves_a_users_field_as_it_is(api_for, admin, staff):
    script, user = api_for(admin), f"/api/users/{staff.pk}"
    before = script.patch(user, {"name": "Ada", "email": "ada@example.org"}, JSON).json()

    assert script.patch(user, dict.fromkeys([*before, "new_password"]), JSON).json() == before


def test_an_update_refuses_a_misspelt_field_but_takes_back_a_read_only_one(api_for, admin, staff):
    script, user = api_for(admin), f"/api/users/{staff.pk}"
    profile = script.post("/api/marc-export-profiles", {"name": "Plain", "drop_identifiers": True}, JSON).json()
    address = f"/api/marc-export-profiles/{profile['id']}"

    refused = [
        script.patch(user, {"active": False}, JSON),
        script.put(address, {"name": "Plain", "drop_ids": True}, JSON),
    ]

    assert [each.json() for each in refused] == [
        {"errors": [{"field": name, "message": UNKNOWN}]} for name in ("active", "drop_ids")
    ]
    assert script.put(address, profile, JSON).json() == profile
    assert script.patch(user, {"id": staff.pk, "is_active": False}, JSON).json()["is_active"] is False


@pytest.mark.parametrize(
    ("method", "path", "options", "status"),
    [
        ("GET", "/api/nothing", {}, 404),
        ("PUT", "/api/jobs", {}, 405),
        ("GET", "/api/jobs?q=%00", {}, 400),
        ("POST", "/api/streams", {"headers": {"Transfer-Encoding": "chunked"}}, 411),
        ("POST", "/api/imports", {"data": "x", "content_type": "multipart/form-data"}, 400),
        ("POST", "/api/imports", {"CONTENT_LENGTH": str(2**60)}, 507),
    ],
)
def test_every_refusal_has_the_same_shape(api_for, admin, settings, method, path, options, status):
    settings.MAX_UPLOAD_BYTES = 2**61

    response = api_for(admin).generic(method, path, **options)

    assert (response.status_code, [list(each) for each in response.json()["errors"]]) == (
        status,
        [["field", "message"]],
    )


def test_no_two_types_or_operations_share_a_name_in_the_schema():
    def family(model):
        return {model}.union(*map(family, model.__subclasses__()))

    schema = api.get_openapi_schema()
    declared = [each for each in family(BaseModel) if re.search(r"\.api\b", each.__module__)]
    names = [each.__name__ for each in declared if each.__name__ in schema["components"]["schemas"]]
    names += [operation["operationId"] for methods in schema["paths"].values() for operation in methods.values()]

    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_an_admin_manages_users_and_reads_the_audit_trail(api_for, admin):
    script = api_for(admin)

    added = script.post("/api/users", {"username": "ada", "new_password": "analytical engine"}, JSON).json()
    changed = script.patch(f"/api/users/{added['id']}", {"role": "librarian"}, JSON).json()

    assert changed == added | {"role": "librarian"} == script.get("/api/users").json()["items"][0]
    assert User.objects.get(role=Role.LIBRARIAN).check_password("analytical engine")
    assert "only admin" in script.patch(f"/api/users/{admin.pk}", {"is_active": False}, JSON).text
    assert [(each["user"], each["subject"]) for each in script.get("/api/audit-trail?q=changed").json()["items"]] == [
        ("admin", "ada: role “Staff” → “Librarian”")
    ]
