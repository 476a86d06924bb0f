import pytest

from common.errors import InputError
from transfers import Credentials
from transfers.servers import connecting
from transfers.servers.models import Server

ORIGIN = "sftp://files.example.org"


def chosen(username="", password="", origin=ORIGIN):
    server = connecting.choose(Server(origin=origin), Credentials(username, password), with_key=False)
    server.save()
    return server


def test_a_saved_sign_in_serves_its_own_host_alone(db):
    saved = chosen("ada", "s3cret")

    assert [chosen("ada"), chosen()] == [saved, saved]
    assert chosen("ada", origin="sftp://other.example.org").credentials == Credentials("ada")


def test_a_second_account_shares_the_host_key_and_must_then_be_named(db):
    Server.objects.filter(pk=chosen("ada", "s3cret").pk).update(host_key="known")

    second = chosen("bea", "other")

    assert (second.host_key, chosen("bea")) == ("known", second)
    with pytest.raises(InputError, match="several saved sign-ins"):
        chosen()
