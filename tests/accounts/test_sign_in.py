from django.test import Client

from accounts.models import AuditEntry, Role, Token, User
from tests.support import PASSWORD


def sign_in(client, password):
    return client.post("/accounts/sign-in/", {"username": "staff", "password": password})


def test_five_wrong_passwords_lock_that_address_out(client, staff):
    assert [sign_in(client, "guess").status_code for _ in range(5)] == [200, 200, 200, 200, 429]

    assert sign_in(client, PASSWORD).status_code == 429
    assert sign_in(Client(REMOTE_ADDR="127.0.0.2"), PASSWORD).status_code == 302


def test_a_form_from_another_site_is_refused(staff):
    assert sign_in(Client(enforce_csrf_checks=True), PASSWORD).status_code == 403


def test_pages_allow_only_their_own_scripts(client, db):
    assert "default-src 'self'" in client.get("/accounts/sign-in/")["Content-Security-Policy"]


def test_an_admin_adds_a_user_who_can_then_sign_in(client, client_for, admin):
    person = {"username": "staff", "role": Role.STAFF, "is_active": "on", "new_password": PASSWORD}

    client_for(admin).post("/accounts/users/new/", person)

    assert sign_in(client, PASSWORD).status_code == 302
    assert [(e.user, e.action, e.subject) for e in AuditEntry.objects.all()] == [
        (admin, "Added user", "staff: username “staff”; role “Staff”; may sign in yes; password set")
    ]


def test_the_last_admin_cannot_step_down(client_for, admin):
    response = client_for(admin).post(
        f"/accounts/users/{admin.pk}/", {"username": "admin", "role": Role.STAFF, "is_active": "on"}
    )

    assert "This is the only admin" in response.text
    assert User.objects.get().role == Role.ADMIN


def test_a_token_is_shown_once_stored_hashed_and_revocable(client_for, staff):
    browser = client_for(staff)
    secret = browser.post("/accounts/me/", {"name": "Script"}).context["secret"]
    script = Client(headers={"Authorization": f"Bearer {secret}"})

    assert secret not in browser.get("/accounts/me/").text + str(list(Token.objects.values()))
    assert script.get("/api/jobs").status_code == 200
    browser.post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/")
    assert script.get("/api/jobs").status_code == 401


def test_a_token_ends_with_its_owners_access_and_only_they_or_an_admin_revoke_it(api_for, client_for, staff, librarian):
    script = api_for(librarian)
    assert client_for(staff).post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/").status_code == 404

    User.objects.filter(pk=librarian.pk).update(is_active=False)

    assert script.get("/api/jobs").status_code == 401


def test_the_api_ignores_cookies_and_pages_ignore_tokens(api_for, client_for, admin):
    assert client_for(admin).get("/api/jobs").status_code == 401
    assert api_for(admin).get("/jobs/").status_code == 302
