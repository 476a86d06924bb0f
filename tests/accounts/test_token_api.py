from django.test import Client

from accounts.models import AnsweredRequest, AuditEntry


def make(api, **headers):
    return api.post("/api/tokens", {"name": "Nightly"}, content_type="application/json", headers=headers)


def names(response):
    return [token["name"] for token in response.json()["items"]]


def test_a_script_replaces_its_own_token(api_for, staff):
    old = api_for(staff)
    new = Client(headers={"Authorization": f"Bearer {make(old).json()['token']}"})
    listed = new.get("/api/tokens")
    assert names(listed) == ["Nightly", "Tests"]

    assert new.delete(f"/api/tokens/{listed.json()['items'][1]['id']}").status_code == 204

    assert (old.get("/api/me").status_code, new.get("/api/me").json()["role"]) == (401, "staff")
    assert [entry.action for entry in AuditEntry.objects.order_by("pk")] == ["Made a token", "Revoked a token"]


def test_only_an_admin_sees_and_revokes_another_users_token(api_for, staff, librarian, admin):
    address = f"/api/tokens/{make(api_for(staff)).json()['id']}"
    colleague, boss = api_for(librarian), api_for(admin)

    assert (names(colleague.get("/api/tokens")), colleague.delete(address).status_code) == (["Tests"], 404)
    assert names(boss.get(f"/api/users/{staff.pk}/tokens")) == ["Nightly", "Tests"]
    assert boss.delete(address).status_code == 204
    assert names(boss.get(f"/api/users/{staff.pk}/tokens")) == ["Tests"]


def test_a_retried_request_makes_one_token_and_its_secret_is_not_stored(api_for, staff):
    api = api_for(staff)

    first, again = (make(api, **{"Idempotency-Key": "once"}) for _ in range(2))

    assert (first.status_code, again.status_code, staff.tokens.count()) == (201, 409, 2)
    assert first.json()["token"].encode() not in bytes(AnsweredRequest.objects.get().body)
