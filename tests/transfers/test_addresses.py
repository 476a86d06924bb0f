"""The guards, as functions: nothing here connects or asks DNS."""

import pytest

from transfers import TransferError, addresses
from transfers.http import may_have_credentials, redirected


@pytest.mark.parametrize("address", ["169.254.1.1", "fe80::1", "::ffff:169.254.1.1", "0.0.0.0", "224.0.0.1"])
def test_link_local_and_reserved_addresses_are_refused(address):
    with pytest.raises(TransferError, match="link-local"):
        addresses.check(["10.0.0.1", address])


@pytest.mark.parametrize("address", ["127.0.0.1", "10.1.2.3", "192.168.0.9", "::1", "::ffff:10.0.0.1", "fd00::1"])
def test_a_private_address_is_refused_only_after_a_public_one(address):
    addresses.check([address])
    with pytest.raises(TransferError, match="private address"):
        addresses.check([address], only_public=True)


def test_a_redirect_may_not_drop_encryption():
    assert redirected("http://a.example/x/y", "z") == "http://a.example/x/z"
    with pytest.raises(TransferError, match="unencrypted"):
        redirected("https://a.example/", "http://a.example/")


def test_credentials_stay_with_their_origin():
    targets = ["http://A.example:80/b", "https://a.example/", "http://b.example/", "http://a.example:81/"]
    assert [may_have_credentials("http://a.example/a", url) for url in targets] == [True, True, False, False]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:pw@a.example/kbart?key=abc", "https://a.example/…/?…"),
        ("https://a.example/abc/All_2027-01-01.txt", "https://a.example/…/All_2027-01-01.txt"),
        ("https://a.example/0a1b2c3d4e5f6a7b8c.txt", "https://a.example/….txt"),
        ("sftp://me:pw@a.example:2222/out/new%20files", "sftp://a.example:2222/out/new files"),
    ],
)
def test_an_address_is_shown_without_its_secrets(url, shown):
    assert addresses.shown(url) == shown


@pytest.mark.parametrize("url", ["a.example/x", "gopher://a.example", "http://", "http://a:b/", "ftp://a/%0d%0aDELE"])
def test_what_is_no_address_is_refused(url):
    with pytest.raises(TransferError):
        addresses.split(url)
