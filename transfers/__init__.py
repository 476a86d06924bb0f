"""Files on other servers, behind one list, get and put. It knows nothing of what the files hold.

    with transfers.connect(Location("sftp://files.example.org/out", Credentials("library", password))) as remote:
        for file in remote.list():
            remote.get(file, out.write)

Whatever goes wrong is a `TransferError`, whose message holds no secret.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module

from transfers import addresses
from transfers.errors import HostKeyChangedError, NotFoundError, PassingError, TransferError
from transfers.remote import Credentials, Location, Remote, RemoteFile

__all__ = [
    "Credentials",
    "HostKeyChangedError",
    "Location",
    "NotFoundError",
    "PassingError",
    "Remote",
    "RemoteFile",
    "TransferError",
    "connect",
]

# Imported on first use, since paramiko and boto3 would slow the start of every command.
_REMOTES = {
    "http": "http.Http",
    "https": "http.Http",
    "sftp": "sftp.Sftp",
    "ftp": "ftp.Ftp",
    "ftps": "ftp.Ftp",
    "s3": "s3.S3",
    "file": "folder.Folder",
}


@contextmanager
def connect(location: Location) -> Iterator[Remote]:
    module, _, name = _REMOTES[addresses.split(location.url).scheme].partition(".")
    with closing(getattr(import_module(f"transfers.{module}"), name)(location)) as remote:
        with remote.explained():
            remote.open()
        yield remote
