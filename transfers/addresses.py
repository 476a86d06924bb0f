"""Which addresses may be called, and how one is shown without its secrets."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import SplitResult, unquote, urlsplit

from transfers.errors import PassingError, TransferError

PORTS = {"https": 443, "http": 80, "sftp": 22, "ftps": 21, "ftp": 21, "s3": None, "file": None}
WEB = ("http", "https")
UNENCRYPTED = ("http", "ftp")
# Cloud metadata services that are not link-local.
_METADATA = {ip_address("fd00:ec2::254"), ip_address("100.100.100.200")}
_DATA_FILE = re.compile(r"[^;=]+\.(?:txt|tsv|csv|xlsx|mrc|marc|mrk|dat|xml|json|zip|gz)", re.IGNORECASE)
# A UUID, or a long run that mixes letters and digits.
_TOKEN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{16,}", re.I)


def split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port, (parts.hostname or "").encode("idna")
    except ValueError:
        raise TransferError("The address has a host or port that cannot be read.") from None
    if parts.scheme not in PORTS or bool(parts.hostname) == (parts.scheme == "file"):
        raise TransferError("An address begins with https://, http://, sftp://, ftps://, ftp://, s3:// or file:///.")
    if re.search(r"[\x00-\x1f]", unquote(url)):
        raise TransferError("The address holds a control character.")
    return parts


def origin(url: str) -> str:
    """The scheme, host and any unusual port."""
    parts = split(url)
    host = parts.hostname or ""
    port = "" if parts.port in (None, PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def file_name(url: str) -> str:
    """The last part of a web address, if that is plainly the name of a file."""
    name = unquote(split(url).path.rpartition("/")[2])
    return _TOKEN.sub("…", name) if _DATA_FILE.fullmatch(name) else ""


def shown(url: str) -> str:
    """A token may lie anywhere in a web address, so only its host and file name are shown."""
    parts = split(url)
    if parts.scheme not in WEB:
        return origin(url) + unquote(parts.path)
    name = file_name(url)
    path = (
        parts.path if parts.path in ("", "/") else f"/{name}" if name and parts.path.count("/") == 1 else f"/…/{name}"
    )
    return f"{origin(url)}{path}{'?…' if parts.query else ''}"


def _plain(address: str) -> IPv4Address | IPv6Address:
    ip = ip_address(address)
    return ip.ipv4_mapped or ip if isinstance(ip, IPv6Address) else ip


def is_public(address: str) -> bool:
    return _plain(address).is_global


def check(addresses: Iterable[str], *, only_public: bool = False) -> None:
    for ip in map(_plain, addresses):
        if ip.is_link_local or ip.is_multicast or ip.is_unspecified or ip in _METADATA:
            raise TransferError(f"{ip} is a link-local or reserved address, which kbapp does not call.")
        if only_public and not ip.is_global:
            raise TransferError("A public server redirected to a private address, which kbapp does not follow.")


def check_literal(url: str) -> None:
    """What can be refused without asking DNS."""
    with suppress(ValueError):
        check([str(ip_address(split(url).hostname or ""))])


def resolve(host: str, *, only_public: bool = False) -> list[str]:
    """The host's checked addresses. Connect to these and not to the name, which DNS rebinding could change."""
    try:
        found = [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except socket.gaierror:
        raise PassingError(f"The host {host} was not found.") from None
    check(found, only_public=only_public)
    return list(dict.fromkeys(found))


def dial(addresses: list[str], port: int, timeout: float) -> socket.socket:
    """A connection to the first that answers."""
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), timeout)
    return socket.create_connection((addresses[-1], port), timeout)
