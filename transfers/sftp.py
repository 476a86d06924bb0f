import io
import logging
import posixpath
import stat
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import BinaryIO

import paramiko

from transfers import addresses, keys
from transfers.errors import HostKeyChangedError, TransferError
from transfers.remote import Remote, RemoteFile

# The largest read that every server allows, and how many bytes of such reads are asked for at once.
BLOCK, WINDOW = 2**15, 2**24

# It logs a traceback for each fault that it also raises.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


class Sftp(Remote):
    faults = (paramiko.SSHException, paramiko.SFTPError)
    transport: paramiko.Transport | None = None

    def open(self) -> None:
        timeout = self.location.timeout
        connection = addresses.dial(addresses.resolve(self.host), self.port, timeout)
        self.transport = transport = paramiko.Transport(connection, default_window_size=WINDOW)
        self._check_host_key(transport)
        self._sign_in(transport)
        channel = transport.open_session(timeout=timeout)
        channel.settimeout(timeout)
        channel.invoke_subsystem("sftp")
        self.sftp = paramiko.SFTPClient(channel)
        # As in curl, /~/ is the account's own folder.
        self.folder = f".{self.path[2:]}" if f"{self.path}/".startswith("/~/") else self.path or "."
        if stat.S_ISREG(self.sftp.stat(self.folder).st_mode or 0):
            self.folder, self.only = posixpath.split(self.folder)

    def _check_host_key(self, transport: paramiko.Transport) -> None:
        known, options = self.location.host_key, transport.get_security_options()
        # The known key's type goes first, so that a server which adds another type has not changed its key.
        kind = known.partition(" ")[0].replace("ssh-rsa", "rsa-")
        options.key_types = sorted(options.key_types, key=lambda each: not each.startswith(kind))
        transport.start_client(timeout=self.location.timeout)
        key = transport.get_remote_server_key()
        self.host_key = f"{key.get_name()} {key.get_base64()}"
        if known and known != self.host_key:
            raise HostKeyChangedError(
                f"The host key of {self.host} has changed from {keys.fingerprint(known)} to "
                f"{keys.fingerprint(self.host_key)}, so kbapp did not sign in.",
                self.host_key,
            )

    def _sign_in(self, transport: paramiko.Transport) -> None:
        given = self.location.credentials
        if given.private_key:
            with suppress(paramiko.AuthenticationException):
                key = paramiko.Ed25519Key.from_private_key(io.StringIO(given.private_key))
                transport.auth_publickey(given.username, key)
        if given.password and not transport.is_authenticated():
            with suppress(paramiko.AuthenticationException):
                transport.auth_password(given.username, given.password)
        if not transport.is_authenticated():
            raise TransferError(f"{self.host} refused the sign-in. Check the username and the password or key.")

    def close(self) -> None:
        if self.transport:
            self.transport.close()

    def _at(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def _list(self) -> Iterator[RemoteFile]:
        for entry in self.sftp.listdir_attr(self.folder):
            found = entry
            if stat.S_ISLNK(entry.st_mode or 0):
                with suppress(FileNotFoundError):
                    found = self.sftp.stat(self._at(entry.filename))
            if stat.S_ISREG(found.st_mode or 0):
                yield _file(entry.filename, found)

    def _read(self, file: RemoteFile) -> Generator[bytes, None, None]:
        size = file.size or 0
        with self.sftp.open(self._at(file.name), "rb") as source:
            for start in range(0, size, WINDOW):
                blocks = range(start, min(start + WINDOW, size), BLOCK)
                yield from source.readv([(offset, min(BLOCK, size - offset)) for offset in blocks])

    def _is_unchanged(self, file: RemoteFile) -> bool:
        try:
            return _file(file.name, self.sftp.stat(self._at(file.name))) == file
        except FileNotFoundError:  # A mailbox server removes each file that has been read.
            return True

    def _put(self, source: BinaryIO, size: int, name: str) -> None:
        with self._draft(name) as draft:
            self.sftp.putfo(source, self._at(draft), size)  # It checks the size that the server then has.
            try:
                self.sftp.posix_rename(self._at(draft), self._at(name))
            except OSError:  # Not every server has that extension, and the plain rename replaces nothing.
                with suppress(FileNotFoundError):
                    self._remove(name)
                self.sftp.rename(self._at(draft), self._at(name))

    def _remove(self, name: str) -> None:
        self.sftp.remove(self._at(name))


def _file(name: str, found: paramiko.SFTPAttributes) -> RemoteFile:
    return RemoteFile(name, found.st_size, datetime.fromtimestamp(found.st_mtime, UTC) if found.st_mtime else None)
