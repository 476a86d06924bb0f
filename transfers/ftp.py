"""FTP, and FTPS by AUTH TLS or, on port 990, from the first byte."""

import ftplib
import socket
import ssl
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import BinaryIO

from transfers import addresses
from transfers.errors import PassingError, TransferError
from transfers.http import tls_context
from transfers.remote import CHUNK, Remote, RemoteFile

IMPLICIT_TLS_PORT = 990
_UNKNOWN_COMMAND = ("500", "501", "502")


class _Client(ftplib.FTP_TLS):
    """It reads in Latin-1, which keeps every byte, so that one name that is not UTF-8 does not spoil a listing."""

    def putline(self, line: str) -> None:
        super().putline(line.encode(errors="surrogateescape").decode("latin-1"))

    def retrlines(self, cmd: str, callback: Callable[[str], object] | None = None) -> str:
        assert callback
        return super().retrlines(cmd, lambda line: callback(line.encode("latin-1").decode(errors="surrogateescape")))

    def ntransfercmd(self, cmd: str, rest: int | str | None = None) -> tuple[socket.socket, int | None]:
        """Many servers require the data connection to resume the TLS session, which ftplib does not do."""
        data, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        if isinstance(self.sock, ssl.SSLSocket):
            data = self.context.wrap_socket(data, server_hostname=self.host, session=self.sock.session)
        return data, size


class Ftp(Remote):
    faults = (ftplib.Error,)
    client: _Client | None = None

    def open(self) -> None:
        is_secure, given = self.parts.scheme == "ftps", self.location.credentials
        self.client = self.ftp = ftp = _Client(context=tls_context(), timeout=self.location.timeout, encoding="latin-1")
        # What ftplib's connect() does, but to a checked address. Data connections go to that same address.
        ftp.host, ftp.sock = self.host, addresses.dial(addresses.resolve(self.host), self.port, self.location.timeout)
        if is_secure and self.port == IMPLICIT_TLS_PORT:
            ftp.sock = ftp.context.wrap_socket(ftp.sock, server_hostname=self.host)
        ftp.af, ftp.file = ftp.sock.family, ftp.sock.makefile("r", encoding=ftp.encoding)
        ftp.getresp()
        ftp.login(given.username, given.password, secure=is_secure)
        if is_secure:
            ftp.prot_p()
        if path := self.path.removeprefix("/"):
            try:
                ftp.cwd(path)
            except ftplib.error_perm:
                folder, _, self.only = path.rstrip("/").rpartition("/")
                try:
                    ftp.cwd(folder)
                except ftplib.error_perm:
                    raise FileNotFoundError from None

    def close(self) -> None:
        if self.client:
            self.client.close()

    def _list(self) -> Iterator[RemoteFile]:
        try:
            entries = [*self.ftp.mlsd()]
        except ftplib.error_perm as error:
            if not str(error).startswith(_UNKNOWN_COMMAND):
                raise
            yield from self._list_by_name()
            return
        for name, facts in entries:
            if facts.get("type", "").lower() == "file":
                yield RemoteFile(name, _number(facts.get("size", "")), _time(facts.get("modify", "")))

    def _list_by_name(self) -> Iterator[RemoteFile]:
        """For servers without MLSD, such as vsftpd. Some answer 550 for an empty folder."""
        names: list[str] = []
        with suppress(ftplib.error_perm):
            names = self.ftp.nlst()
        self.ftp.voidcmd("TYPE I")
        for name in names:
            if (size := _number(self._ask("SIZE", name))) is not None:  # A folder has none.
                yield RemoteFile(name.removeprefix("./"), size, _time(self._ask("MDTM", name)))

    def _ask(self, command: str, name: str) -> str:
        try:
            return self.ftp.sendcmd(f"{command} {name}")[4:].strip()
        except ftplib.error_perm:
            return ""

    def _read(self, file: RemoteFile) -> Generator[bytes, None, None]:
        self.ftp.voidcmd("TYPE I")
        with self.ftp.transfercmd(f"RETR {file.name}") as data:
            while chunk := data.recv(CHUNK):
                yield chunk
            if isinstance(data, ssl.SSLSocket):
                with suppress(OSError):  # Some servers close without answering.
                    data.unwrap()
        self.ftp.voidresp()

    def _is_unchanged(self, file: RemoteFile) -> bool:
        return file.size is None or _number(self._ask("SIZE", file.name)) in (None, file.size)

    def _put(self, source: BinaryIO, size: int, name: str) -> None:
        with self._draft(name) as draft:
            self.ftp.storbinary(f"STOR {draft}", source, CHUNK)
            # A server takes a data connection that was cut for the end of the file.
            if _number(self._ask("SIZE", draft)) not in (None, size):
                raise PassingError(f"The transfer of {name} was cut short.")
            try:
                self.ftp.rename(draft, name)
            except ftplib.error_perm:  # On Windows a rename replaces nothing.
                if not self._ask("SIZE", name):
                    raise
                self._remove(name)
                self.ftp.rename(draft, name)

    def _remove(self, name: str) -> None:
        self.ftp.delete(name)

    def _explain(self, error: Exception) -> TransferError:
        answer = f"{self.host} answered “{self.redacted(str(error))}”."
        if isinstance(error, ftplib.error_perm):
            return TransferError(f"{answer} Check the username and password." if str(error)[:3] == "530" else answer)
        return PassingError(answer) if isinstance(error, ftplib.Error) else super()._explain(error)


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return None
