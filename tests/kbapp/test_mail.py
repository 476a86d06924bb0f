"""Mail through a real SMTP server on loopback, which wants TLS and a password."""

import ssl
from contextlib import contextmanager
from email import message_from_bytes

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from kbapp.mail_url import mail_settings
from tests.support import free_port


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        is_encrypted = bool(server.transport.get_extra_info("ssl_object"))
        subject = message_from_bytes(envelope.content)["Subject"]
        self.append((envelope.rcpt_tos, subject, is_encrypted, session.authenticated))
        return "250 OK"


def check_password(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"kb", b"s@cret"), handled=False)


@pytest.fixture
def mail_server(db, settings, monkeypatch, tmp_path):
    @contextmanager
    def serving(scheme, *, implicit_tls, password="s%40cret", trusted=True):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        tls = {"ssl_context": context, "auth_require_tls": False} if implicit_tls else {"tls_context": context}
        server = Controller(
            inbox := Inbox(), "127.0.0.1", free_port(), server_hostname="mail", authenticator=check_password, **tls
        )
        for name, value in mail_settings(f"{scheme}://kb:{password}@127.0.0.1:{server.port}").items():
            setattr(settings, name, value)
        server.start()
        try:
            yield inbox
        finally:
            server.stop()

    return serving


@pytest.mark.parametrize(("scheme", "implicit_tls"), [("smtp+tls", False), ("smtps", True), ("smtp+ssl", True)])
def test_a_test_mail_arrives_encrypted(mail_server, scheme, implicit_tls):
    with mail_server(scheme, implicit_tls=implicit_tls) as inbox:
        call_command("send_test_mail", "ada@example.org")

    assert inbox == [(["ada@example.org"], "Test mail from kbapp", True, True)]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"password": "wrong"}, "Authentication credentials invalid"),
        ({"trusted": False}, "certificate verify failed"),
        ({"implicit_tls": False}, r"\(implicit TLS\): \[SSL"),
    ],
)
def test_a_mail_that_cannot_be_sent_says_why(mail_server, fault, cause):
    with mail_server("smtps", **{"implicit_tls": True} | fault) as inbox, pytest.raises(CommandError, match=cause):
        call_command("send_test_mail", "ada@example.org")

    assert inbox == []


def test_an_admin_sends_a_test_mail_from_system_status(mail_server, client_for, admin):
    browser, pages = client_for(admin), []
    assert "No mail is sent" in browser.get("/status/").text
    with mail_server("smtp+tls", implicit_tls=False) as inbox:
        assert 'action="/status/test-mail/"' in browser.get("/status/").text
        for address in ("ada@example.org", "ada"):
            pages.append(browser.post("/status/test-mail/", {"address": address}, follow=True).text)
    pages.append(browser.post("/status/test-mail/", {"address": "ada@example.org"}, follow=True).text)

    assert inbox == [(["ada@example.org"], "Test mail from kbapp", True, True)]
    said = ["accepted a test mail for ada@example.org", "Enter a valid email address", "Connection refused"]
    assert [words in page for words, page in zip(said, pages, strict=True)] == [True] * 3


def test_without_a_mail_server_nothing_claims_to_be_sent(db):
    with pytest.raises(CommandError, match="No mail server is set"):
        call_command("send_test_mail", "ada@example.org")


@pytest.mark.parametrize(
    ("url", "port", "security"),
    [
        ("smtps://mail:465", 465, ["EMAIL_USE_SSL"]),
        ("smtps://mail", 465, ["EMAIL_USE_SSL"]),
        ("smtp+tls://mail:465", 465, ["EMAIL_USE_SSL"]),
        ("smtps://mail:587", 587, ["EMAIL_USE_TLS"]),
        ("smtp+tls://mail", 587, ["EMAIL_USE_TLS"]),
        ("smtp://mail", 25, []),
    ],
)
def test_the_port_and_the_kind_of_tls_agree(url, port, security):
    found = mail_settings(url)

    assert (found["EMAIL_PORT"], [name for name in found if "_USE_" in name and found[name]]) == (port, security)


@pytest.mark.parametrize("url", ["mail.example.org", "smtp://kb:secret@mail:submission"])
def test_an_address_that_cannot_be_read_is_refused_without_showing_it(url):
    with pytest.raises(ImproperlyConfigured, match=r"^Set KBAPP_MAIL_URL to an address such as"):
        mail_settings(url)
