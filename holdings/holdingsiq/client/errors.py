"""What can go wrong with a call, sorted by what the caller should do about it."""

import orjson

LONGEST_REASON = 300


class VendorError(Exception):
    """Asking again would not help. The message is for a librarian."""


class AccessRefusedError(VendorError):
    pass


class NotFoundError(VendorError):
    pass


class BadRequestError(VendorError):
    pass


class BusyError(VendorError):
    """A snapshot is already being built."""


class QuotaSpentError(VendorError):
    pass


class UnavailableError(VendorError):
    """A timeout, a 5xx or a garbled answer: worth asking again."""


class BadDownloadError(VendorError):
    """The rows that arrived cannot be trusted to be all of the holdings."""


def error_for(status: int, reason: str) -> VendorError:
    said = f"HTTP {status}: {reason[:LONGEST_REASON]}" if reason else f"HTTP {status}"
    match status:
        case 400:
            return BadRequestError(f"HoldingsIQ rejected the request ({said}).")
        case 401 | 403:
            return AccessRefusedError(f"HoldingsIQ refused access ({said}). Check the customer ID and the API key.")
        case 404:
            return NotFoundError(f"HoldingsIQ could not find it ({said}).")
        case 409:
            return BusyError(f"HoldingsIQ is still building a snapshot ({said}).")
        case 429:
            return QuotaSpentError(f"The HoldingsIQ request quota is spent ({said}).")
        case _ if status >= 500 or status == 408:
            return UnavailableError(f"HoldingsIQ is not working ({said}).")
        case _ if status < 400:
            return VendorError(
                f"HoldingsIQ redirected the request (HTTP {status}). The API key is never sent "
                "on to another address: check the connection's URL."
            )
    return VendorError(f"HoldingsIQ gave an unexpected answer ({said}).")


def reason_in(body: str) -> str:
    """The messages in any of the service's error shapes, or else the text itself."""
    try:
        return "; ".join(_messages(orjson.loads(body))) or body.strip()
    except orjson.JSONDecodeError:
        return " ".join(body.split())


def _messages(error: object) -> list[str]:
    if isinstance(error, list):
        return [message for each in error for message in _messages(each)]
    if not isinstance(error, dict):
        return []
    fields = {name.lower(): value for name, value in error.items()}
    return [str(fields["message"])] if "message" in fields else _messages(fields.get("errors"))
