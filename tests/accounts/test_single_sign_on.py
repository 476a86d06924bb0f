"""Against a small OpenID provider on loopback."""

import threading
import time
from urllib.parse import parse_qsl, urlsplit

import flask
import pytest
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
        endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        discovery = {"issuer": self.url, **{name: f"{self.url}/{path}" for name, path in endpoints.items()}}
        app.add_url_rule("/.well-known/openid-configuration", "discovery", lambda: discovery)
        app.add_url_rule("/keys", "keys", lambda: {"keys": [KEY.as_dict(private=False)]})
        app.add_url_rule("/token", "token", lambda: self.tokens, methods=["POST"])

    def sign_in(self, client, key=KEY, then="/jobs/", **claims):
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


@pytest.mark.parametrize(
    "wrong",
    [
        {"aud": "another"},
        {"iss": "http://127.0.0.1:1"},
        {"exp": 1},
        {"nonce": "old"},
        {"key": RSAKey.generate_key(2048)},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_token_that_is_not_right_signs_nobody_in(provider, client, wrong):
    assert provider.sign_in(client, **wrong).status_code == 403
    assert not User.objects.exists()
