import gzip
import random
from contextlib import ExitStack
from dataclasses import replace

import paramiko
import pytest
import trustme

import transfers
from tests.transfers import servers
from tests.transfers.servers import PASSWORD, USER, answer
from transfers import Credentials, Location, PassingError, TransferError, keys
from transfers.folder import address
from transfers.http import tls_context

CONTENT = random.Random(1).randbytes(200_000)
ACCOUNT = Credentials(USER, PASSWORD)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "served").mkdir()
    return folder


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    tls_context.cache_clear()
    yield authority.issue_cert
    tls_context.cache_clear()


@pytest.fixture
def location(request, folder, certificate):
    with ExitStack() as stack:
        if request.param == "s3":
            yield Location("s3://vendor/out", ACCOUNT, endpoint=stack.enter_context(servers.s3("vendor")).url)
        elif request.param == "folder":
            yield Location(folder.as_uri(), roots=[folder])
        else:
            server = {
                "sftp": lambda: servers.sftp(folder),
                "ftp": lambda: servers.ftp(folder),
                "ftp without MLSD": lambda: servers.ftp(folder, mlsd=False),
                "ftps": lambda: servers.ftp(folder, certificate("127.0.0.1")),
            }[request.param]
            yield Location(stack.enter_context(server()).url, ACCOUNT)


def fetched(location):
    found = {}
    with transfers.connect(location) as remote:
        for file in remote.list():
            remote.get(file, found.setdefault(file.name, bytearray()).extend)
    return found


FOLDERS = ["folder", "sftp", "ftp", "ftp without MLSD", "ftps"]


@pytest.mark.parametrize("location", [*FOLDERS, "s3"], indirect=True)
def test_files_are_put_listed_fetched_and_removed(location, tmp_path):
    (local := tmp_path / "local").write_bytes(CONTENT)
    with transfers.connect(location) as remote:
        for name in ("Bücher 1.mrc", "b.mrc", "b.mrc", "c.mrc.filepart"):
            remote.put(local, name)
    assert fetched(location) == {"Bücher 1.mrc": CONTENT, "b.mrc": CONTENT}
    assert fetched(replace(location, url=f"{location.url}/b.mrc")) == {"b.mrc": CONTENT}
    with transfers.connect(location) as remote:
        assert all(file.stamp and file.size == len(CONTENT) for file in remote.list())
        remote.remove(next(file for file in remote.list() if file.name == "b.mrc"))
        with pytest.raises(TransferError, match="cannot be the name"):
            remote.put(local, "../up")
    assert [*fetched(location)] == ["Bücher 1.mrc"]
    with pytest.raises(TransferError, match="larger than the limit"):
        fetched(replace(location, max_bytes=1000))


@pytest.mark.parametrize("location", FOLDERS, indirect=True)
def test_a_file_that_grows_after_it_was_listed_is_not_taken(location, folder):
    (folder / "a.mrc").write_bytes(CONTENT)
    (folder / "subfolder").mkdir()
    with transfers.connect(location) as remote:
        [file] = remote.list()
        (folder / "a.mrc").write_bytes(CONTENT * 2)
        with pytest.raises(PassingError, match="still being written"):
            remote.get(file, len)
    with pytest.raises(transfers.NotFoundError):
        fetched(replace(location, url=f"{location.url}/missing"))


@pytest.mark.parametrize("location", [*FOLDERS, "s3"], indirect=True)
def test_a_put_that_is_stopped_leaves_the_earlier_file(location, tmp_path):
    def stop(position):
        if position:
            raise KeyboardInterrupt

    (local := tmp_path / "local").write_bytes(b"earlier")
    with transfers.connect(location) as remote:
        remote.put(local, "a.mrc")
        local.write_bytes(CONTENT)
        with pytest.raises(KeyboardInterrupt):
            remote.put(local, "a.mrc", stop)
    assert fetched(location) == {"a.mrc": b"earlier"}


@pytest.mark.parametrize("location", ["folder", "ftp"], indirect=True)
def test_a_name_that_is_not_utf8_is_fetched(location, folder):
    (folder / "B\udcfccher.mrc").write_bytes(b"records")
    assert fetched(location) == {"B\udcfccher.mrc": b"records"}


@pytest.mark.parametrize("location", ["sftp", "ftp"], indirect=True)
def test_a_wrong_password_is_no_passing_fault(location):
    with pytest.raises(TransferError, match="Check the username") as caught:
        fetched(replace(location, credentials=Credentials(USER, "wrong")))
    assert not isinstance(caught.value, PassingError)


def test_a_changed_host_key_is_sent_no_password(folder):
    with servers.sftp(folder) as server:
        with transfers.connect(Location(server.url, ACCOUNT)) as remote:
            known = remote.host_key
        assert keys.fingerprint(known).startswith(server.host_key.fingerprint)
        server.host_key, server.passwords = paramiko.ECDSAKey.generate(), []
        with pytest.raises(transfers.HostKeyChangedError):
            fetched(Location(server.url, ACCOUNT, host_key=known))
        assert server.passwords == []


def test_sftp_signs_in_with_a_key_and_notices_a_cut(folder):
    (folder / "a").write_bytes(CONTENT)
    private, public = keys.new_pair()
    with servers.sftp(folder) as server:
        server.authorized.append(public)
        location = Location(server.url, Credentials(USER, private_key=private))
        assert fetched(location) == {"a": CONTENT}
        server.cut_at = 100_000
        with pytest.raises(PassingError):
            fetched(location)


@pytest.mark.parametrize("serve", [servers.web, servers.ftp])
def test_certificates_are_checked(serve, folder, certificate):
    for wrong in (trustme.CA().issue_cert("127.0.0.1"), certificate("other.example")):
        with serve(folder, wrong) as server, pytest.raises(TransferError, match="is not trusted"):
            fetched(Location(f"{server.url}/a.txt", ACCOUNT))


def test_https_puts_and_fetches_by_name(folder, certificate, tmp_path):
    (local := tmp_path / "local").write_bytes(CONTENT)
    with servers.web(folder, certificate("localhost")) as server:
        url = server.url.replace("127.0.0.1", "localhost")
        with transfers.connect(Location(url)) as remote:
            remote.put(local, "a.txt")
        assert fetched(Location(f"{url}/a.txt")) == {"a.txt": CONTENT}


def test_credentials_follow_a_redirect_only_on_their_own_server(folder):
    with servers.web(folder) as vendor, servers.web(folder) as other:
        vendor.routes["/a"] = answer(status=302, Location="/b", Set_Cookie="seen=1")
        vendor.routes["/b"] = answer(status=302, Location=f"{other.url}/c")
        other.routes["/c"] = answer(b"titles", Content_Disposition='attachment; filename="../../list.txt"')
        location = Location(f"{vendor.url}/a?key=abc", Credentials(USER, PASSWORD, header="X-Key: abc"))
        assert fetched(location) == {"list.txt": b"titles"}
    sent = [(path, "Authorization" in each, each["X-Key"]) for path, each in vendor.requests + other.requests]
    assert sent == [("/a?key=abc", True, "abc"), ("/b", True, "abc"), ("/c", False, None)]
    assert vendor.requests[1][1]["Cookie"] == "seen=1"


@pytest.mark.parametrize(
    ("route", "kind", "message"),
    [
        (answer(b"half", Content_Length=100), PassingError, "cut short"),
        (
            lambda h: h.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"),
            PassingError,
            "cut",
        ),
        (lambda handler: None, PassingError, "connection to 127.0.0.1 failed"),
        (answer(status=503), PassingError, "503 Service Unavailable"),
        (answer(status=401), TransferError, "Check the password or token"),
        (answer(status=302, Location="/TOKEN"), TransferError, "more than 10 times"),
        (answer(status=302, Location="file:///list.txt"), TransferError, "not a web address"),
    ],
)
def test_a_web_fault_is_named_without_the_address(route, kind, message, folder):
    with servers.web(folder) as server:
        server.routes["/TOKEN"] = route
        with pytest.raises(TransferError, match=message) as caught:
            fetched(Location(f"{server.url}/TOKEN?key=TOKEN"))
    assert (type(caught.value), "TOKEN" in str(caught.value), caught.value.__cause__) == (kind, False, None)


def test_an_answer_that_was_compressed_on_the_way_is_unpacked(folder):
    with servers.web(folder) as server:
        server.routes["/a.txt"] = answer(gzip.compress(CONTENT * 20, 1), Content_Encoding="gzip")
        assert fetched(Location(f"{server.url}/a.txt")) == {"a.txt": CONTENT * 20}


def test_a_transfer_has_a_time_limit(folder):
    (folder / "a").write_bytes(CONTENT)
    with pytest.raises(TransferError, match="limit of 0 minutes"):
        fetched(Location(folder.as_uri(), roots=[folder], max_seconds=0))


def test_a_folder_gives_nothing_from_outside_its_roots(folder, tmp_path):
    (tmp_path / "private").write_text("private")
    (folder / "link").symlink_to(tmp_path / "private")
    assert fetched(Location(folder.as_uri(), roots=[folder])) == {}
    with pytest.raises(TransferError, match="must lie in"):
        fetched(Location(f"{folder.as_uri()}/..", roots=[folder]))


def test_a_server_typed_without_its_scheme_is_not_taken_for_a_folder(tmp_path):
    for typed in ("vendor.example/lists", "www.vendor.example", "ftp.vendor.example", "library@vendor.example"):
        with pytest.raises(TransferError, match="looks like a server"):
            address(typed, [tmp_path])
    (tmp_path / "vendor.example").mkdir()
    for typed in ("vendor.example/lists", "titles.txt", "titles.mrc.gz", "2027.01/lists", "lists/a.example/b"):
        assert address(typed, [tmp_path]) == (tmp_path / typed).as_uri()


def test_ftps_on_its_own_port_begins_with_tls(folder, certificate, monkeypatch):
    (folder / "a.mrc").write_bytes(CONTENT)
    with servers.ftp(folder, certificate("127.0.0.1"), implicit=True) as server:
        monkeypatch.setattr("transfers.ftp.IMPLICIT_TLS_PORT", int(server.url.rpartition(":")[2]))
        assert fetched(Location(server.url, ACCOUNT)) == {"a.mrc": CONTENT}


def test_a_malformed_header_does_not_put_the_address_in_the_log(folder, caplog):
    with servers.web(folder) as server:
        server.routes["/list"] = lambda handler: handler.wfile.write(b"HTTP/1.0 200 OK\r\nno colon\r\n\r\n")
        fetched(Location(f"{server.url}/list?key=HUSH"))
    assert "HUSH" not in caplog.text
