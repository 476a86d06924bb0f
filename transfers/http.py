"""One web address, which lists as one file."""

import logging
import re
import ssl
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.message import Message
from functools import cache
from http import HTTPStatus
from http.client import HTTPException, responses
from http.cookiejar import CookieJar
from typing import Any, BinaryIO
from urllib.parse import quote, urljoin
from urllib.request import Request

import urllib3
from django.utils.http import parse_http_date_safe
from urllib3 import exceptions

from transfers import addresses
from transfers.errors import NotFoundError, PassingError, TransferError
from transfers.remote import CHUNK, Location, Remote, RemoteFile

MAX_REDIRECTS = 10
HEADER = re.compile(r"([\w-]+): *([!-~][ -~]*)", re.ASCII)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

# Its warnings, as of a malformed header, repeat the address with its token.
logging.getLogger("urllib3").setLevel(logging.ERROR)


@cache
def tls_context() -> ssl.SSLContext:
    """The system's authorities, or those that SSL_CERT_FILE names."""
    return ssl.create_default_context()


def may_have_credentials(first: str, url: str) -> bool:
    """Only the origin that they were given for, or that host's own HTTPS."""
    return addresses.origin(url) in (addresses.origin(first), f"https://{addresses.origin(first).partition('://')[2]}")


def redirected(url: str, target: str) -> str:
    try:
        target = urljoin(url, target)
    except ValueError:
        target = ""
    if not target.lower().startswith(("https://", "http://")):
        raise TransferError("The server redirected to something that is not a web address.")
    if (addresses.split(url).scheme, addresses.split(target).scheme) == ("https", "http"):
        raise TransferError("The server redirected from HTTPS to unencrypted HTTP, which kbapp does not follow.")
    return target


class Http(Remote):
    faults = (exceptions.HTTPError, HTTPException)

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._response: urllib3.BaseHTTPResponse | None = None
        # Some publishers' sites redirect until a cookie comes back.
        self._cookies = CookieJar()

    def close(self) -> None:
        if self._response:
            self._response.close()
        self._response = None

    def mark(self, file: RemoteFile) -> str:
        """Not the time: a list that is made on request is always new."""
        return str(file.size)

    def read(self, url: str) -> bytes:
        """The whole answer from another address on this server."""
        chunks: list[bytes] = []
        with self.explained():
            self.copy(self._body(self._follow(url)), chunks.append)
        return b"".join(chunks)

    def _list(self) -> Iterator[RemoteFile]:
        """By GET, since many servers refuse HEAD. The body is left unread until it is asked for."""
        headers = self._follow(self.location.url).headers
        (disposition := Message())["Content-Disposition"] = headers.get("Content-Disposition", "")
        named = re.split(r"[/\\]", disposition.get_filename(""))[-1].lstrip(".")
        length = "" if "Content-Encoding" in headers else headers.get("Content-Length", "")
        seconds = parse_http_date_safe(headers.get("Last-Modified", ""))
        yield RemoteFile(
            " ".join(named.replace("\0", "").split()) or addresses.file_name(self.location.url) or "download",
            int(length) if length.isdecimal() else None,
            datetime.fromtimestamp(seconds, UTC) if seconds else None,
            headers.get("ETag", ""),
        )

    def _read(self, file: RemoteFile) -> Generator[bytes, None, None]:
        return self._body(self._response or self._follow(self.location.url))

    def _body(self, response: urllib3.BaseHTTPResponse) -> Generator[bytes, None, None]:
        try:
            # read1 returns what has come, so a trickle cannot outlast the time limit.
            while chunk := response.read1(CHUNK, decode_content="Content-Encoding" in response.headers):
                yield chunk
        except (exceptions.ProtocolError, exceptions.DecodeError, exceptions.SSLError):
            raise PassingError(f"The transfer from {self.host} was cut short.") from None
        finally:
            self.close()

    def _put(self, source: BinaryIO, size: int, name: str) -> None:
        target = self.parts._replace(path=f"{self.parts.path.rstrip('/')}/{quote(name)}").geturl()
        self._check(self._send("PUT", target, addresses.resolve(self.host), {"Content-Length": str(size)}, source))

    def _remove(self, name: str) -> None:
        raise TransferError("A file cannot be removed from a web address.")

    def _follow(self, url: str) -> urllib3.BaseHTTPResponse:
        only_public = False
        for _ in range(MAX_REDIRECTS + 1):
            found = addresses.resolve(addresses.split(url).hostname or "", only_public=only_public)
            only_public = any(map(addresses.is_public, found))
            response = self._send("GET", url, found, {})
            if not (target := response.get_redirect_location()):
                self._check(response)
                return response
            url = redirected(url, target)
        raise TransferError(f"{self.host} redirected more than {MAX_REDIRECTS} times.")

    def _send(
        self, method: str, url: str, found: list[str], headers: dict[str, str], body: BinaryIO | None = None
    ) -> urllib3.BaseHTTPResponse:
        self.close()
        parts, request = addresses.split(url), Request(url)
        self._cookies.add_cookie_header(request)
        host = addresses.origin(url).partition("://")[2].encode("idna").decode()
        headers = {"Host": host, "User-Agent": "kbapp", "Accept": "*/*", **dict(request.header_items()), **headers}
        if may_have_credentials(self.location.url, url):
            headers |= self._credentials()

        def send(address: str) -> urllib3.BaseHTTPResponse:
            port, timeout = parts.port or addresses.PORTS[parts.scheme], self.location.timeout
            pool = urllib3.HTTPConnectionPool(address, port, timeout)
            if parts.scheme == "https":
                tls: dict[str, Any] = {"ssl_context": tls_context(), "server_hostname": parts.hostname}
                pool = urllib3.HTTPSConnectionPool(address, port, timeout, **tls)
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            self._response = response = pool.urlopen(
                method, target, body, headers, False, False, assert_same_host=False, preload_content=False
            )
            self._cookies.extract_cookies(response, request)  # type: ignore[arg-type]
            return response

        for address in found[:-1]:
            with suppress(exceptions.ConnectTimeoutError):  # Which a refused connection is too.
                return send(address)
        return send(found[-1])

    def _credentials(self) -> dict[str, str]:
        given, headers = self.location.credentials, {}
        if given.username:
            basic = urllib3.make_headers(basic_auth=f"{given.username}:{given.password}".encode().decode("latin-1"))
            headers["Authorization"] = basic["authorization"]
        if header := HEADER.fullmatch(given.header):
            headers[header[1]] = header[2]
        return headers

    def _check(self, response: urllib3.BaseHTTPResponse) -> None:
        status = response.status
        answer = f"{self.host} answered {status} {responses.get(status, '')}".rstrip()
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise TransferError(f"{answer}. Check the password or token.")
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            raise NotFoundError(f"{answer}. Check the address.")
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _BUSY:
            pause = response.headers.get("Retry-After", "")
            raise PassingError(f"{answer}.", int(pause) if pause.isdecimal() else 0)
        if status == HTTPStatus.ACCEPTED:
            raise PassingError(f"{answer}, so the file is not ready yet.")
        if status not in (HTTPStatus.OK, HTTPStatus.CREATED, HTTPStatus.NO_CONTENT):
            raise TransferError(f"{answer}.")

    def _explain(self, error: Exception) -> TransferError:
        """urllib3's own messages repeat the address, so only the system's error beneath one is used."""
        for cause in (error, error.__cause__, *error.args):
            if isinstance(cause, OSError):
                return super()._explain(cause)
        return PassingError(f"{self.host} did not answer as a web server does.")
