"""Against a small OpenID provider on loopback."""

import threading
import time
from urllib.parse import parse_qsl, urlsplit

import flask
import pytest
from django.test import Client
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

from accounts.models import Role, User

KEY = RSAKey.generate_key(2048, {"kid": "one"})


class Provider:
    def __init__(self):
        app = flask.Flask("provider")
        self.server = make_server("127.0.0.1", 0, app)
        self.url = f"http://127.0.0.1:{self.server.port}"
        endpoints = {
            "authorization_endpoint": "authorize",
            "token_endpoint": "token",
            "jwks_uri": "keys",
            "userinfo_endpoint": "me",
        }
        discovery = {"issuer": self.url, **{name: f"{self.url}/{path}" for name, path in endpoints.items()}}
        app.add_url_rule("/.well-known/openid-configuration", "discovery", lambda: discovery)
        app.add_url_rule("/keys", "keys", lambda: {"keys": [KEY.as_dict(private=False)]})
        app.add_url_rule("/token", "token", lambda: self.tokens, methods=["POST"])
        app.add_url_rule("/me", "me", self.user_info)

    def user_info(self):
        assert flask.request.headers["Authorization"] == "Bearer a"
        return self.profile or ("Down for repairs", 503)

    def sign_in(self, client, key=KEY, then="/jobs/", profile=(), **claims):
        """As OIDC Core 5.4 has it, the `profile` is given by UserInfo alone. None makes that fail."""
        self.profile = profile is not None and {"sub": claims.get("sub", "42"), **dict(profile)}
        asked = dict(parse_qsl(urlsplit(client.get("/accounts/sso/", {"next": then}).url).query))
        now = int(time.time())
        claims = {
            "iss": self.url,
            "aud": "kbapp",
            "sub": "42",
            "iat": now,
            "exp": now + 300,
            "nonce": asked["nonce"],
            **claims,
        }
        id_token = jwt.encode({"alg": "RS256", "kid": "one"}, claims, key)
        self.tokens = {"access_token": "a", "token_type": "Bearer", "id_token": id_token}
        return client.get(asked["redirect_uri"], {"code": "c", "state": asked["state"]})


@pytest.fixture
def provider(db, settings):
    provider = Provider()
    threading.Thread(target=provider.server.serve_forever, args=(0.01,)).start()
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, "kbapp", "secret"
    yield provider
    provider.server.shutdown()


def test_a_newcomer_has_no_role_until_given_one(provider, client):
    assert provider.sign_in(client, preferred_username="ada", name="Ada L").url == "/jobs/"
    assert "no role yet" in client.get("/jobs/").text

    User.objects.filter(username="ada", name="Ada L").update(role=Role.STAFF)
    client.logout()

    assert provider.sign_in(client, preferred_username="renamed", then="https://elsewhere.example/").url == "/"
    assert client.get("/jobs/").status_code == 200


def test_sharing_a_name_or_address_gives_nobody_anothers_account(provider, client, admin):
    User.objects.update(email="boss@example.org")

    provider.sign_in(client, preferred_username="admin", email="boss@example.org")

    assert client.get("/accounts/users/").status_code == 403
    assert list(User.objects.values_list("username", "role")) == [("admin", Role.ADMIN), ("admin-2", Role.NONE)]


def test_names_come_from_user_info(provider):
    for sub, name in (("1", "Ada"), ("2", "grace"), ("3", "ADA")):
        profile = {"preferred_username": name, "name": f"{name} L", "email": f"{sub}@example.org"}
        assert provider.sign_in(Client(), sub=sub, profile=profile).url == "/jobs/"

    assert list(User.objects.order_by("pk").values_list("username", "name", "email")) == [
        ("Ada", "Ada L", "1@example.org"),
        ("grace", "grace L", "2@example.org"),
        ("ADA-2", "ADA L", "3@example.org"),
    ]


def test_user_info_fills_in_what_an_account_lacks_and_replaces_nothing(provider, client):
    User.objects.create(username="user", sso_subject=f"{provider.url} 42", email="set@example.org")

    provider.sign_in(client, profile={"name": "Ada L", "email": "ada@example.org"})

    assert User.objects.values_list("name", "email").get() == ("Ada L", "set@example.org")


def test_without_user_info_only_a_nameless_newcomer_is_turned_away(provider):
    assert provider.sign_in(Client(), profile=None).status_code == 403
    assert not User.objects.exists()

    assert provider.sign_in(Client(), profile=None, preferred_username="ada").url == "/jobs/"
    assert provider.sign_in(Client(), profile=None).url == "/jobs/"


@pytest.mark.parametrize(
    "wrong",
    [
        {"aud": "another"},
        {"iss": "http://127.0.0.1:1"},
        {"exp": 1},
        {"nonce": "old"},
        {"profile": {"sub": "43", "preferred_username": "eve"}},
        {"key": RSAKey.generate_key(2048)},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_token_that_is_not_right_signs_nobody_in(provider, client, wrong):
    assert provider.sign_in(client, **wrong).status_code == 403
    assert not User.objects.exists()
