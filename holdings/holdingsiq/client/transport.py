"""HTTP for one account: the key, retries, and counting requests against the quota."""

import re
from collections.abc import Callable, Mapping
from ipaddress import ip_address
from queue import SimpleQueue
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import orjson
import stamina

from holdings.holdingsiq.client.errors import UnavailableError, error_for, reason_in

T = TypeVar("T")
Params = Mapping[str, str | int]

_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_url(url: str) -> None:
    """Raise ValueError unless the API key could safely be sent there."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        raise ValueError("That is not a web address.") from None
    local = address.scheme == "http" and is_loopback(address.host)
    if not address.host or not (address.scheme == "https" or local):
        raise ValueError("The address must start with https://, to protect the API key.")
    if address.userinfo or address.query or address.fragment:
        raise ValueError("The address cannot hold a user name, a password, a ? or a #.")


def decode(body: bytes) -> Any:
    """JSON without NUL characters, which PostgreSQL cannot store."""
    return orjson.loads(_NUL.sub(rb"\1", body) if rb"\u0000" in body else body)


class Transport:
    def __init__(self, url: str, customer_id: str, key: str, *, timeout: float, attempts: int):
        check_url(url)
        self._key = key
        self._attempts = attempts
        self._sent: SimpleQueue[None] = SimpleQueue()  # several threads add to it
        address = httpx.URL(url)
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/rm/rmaccounts/{quote(customer_id, safe='')}",
            headers={
                "x-api-key": key,
                "Accept": "application/json",
                "Content-Type": "application/json",
            },
            timeout=timeout,
            trust_env=not is_loopback(address.host),
            verify=address.scheme == "https",  # loading the certificates is slow
        )

    def close(self) -> None:
        self._http.close()

    def take_request_count(self) -> int:
        """How many requests were sent since this was last asked."""
        return len([self._sent.get() for _ in range(self._sent.qsize())])

    def get(self, path: str, read: Callable[[bytes], T], params: Params | None = None) -> T:
        for attempt in stamina.retry_context(
            on=UnavailableError, attempts=self._attempts, timeout=None, wait_jitter=0.1
        ):
            with attempt:
                answer = self._call("GET", path, read, params=params)
        return answer

    def post(self, path: str, read: Callable[[bytes], T], params: Params | None = None, json: Any = None) -> T:
        """Never repeated here: it may have taken effect, so the caller looks before asking again."""
        return self._call("POST", path, read, params=params, json=json)

    def _call(self, method: str, path: str, read: Callable[[bytes], T], **options: Any) -> T:
        self._sent.put(None)
        try:
            # A response is part of a reference cycle, so a body kept on it would linger until a collection.
            with self._http.stream(method, path, **options) as response:
                body = b"".join(response.iter_bytes())
        except httpx.RequestError as error:
            cause = self._without_key(str(error)) or type(error).__name__
            raise UnavailableError(f"HoldingsIQ could not be reached ({cause}).") from None
        if not response.is_success:
            raise error_for(response.status_code, self._without_key(reason_in(body.decode(errors="replace"))))
        try:
            return read(body)
        except (ValueError, KeyError, TypeError):
            raise UnavailableError(f"HoldingsIQ's answer to {method} {path} could not be understood.") from None

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[API key]").replace("\0", "")
