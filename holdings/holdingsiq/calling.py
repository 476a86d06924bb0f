"""Calling the vendor for a connection: from a page, which cannot wait, or from a job, which can."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from django.conf import settings

from common.errors import InputError
from common.secrets import decrypt
from holdings.holdingsiq.client.errors import BusyError, QuotaSpentError, UnavailableError, VendorError
from holdings.holdingsiq.client.transport import Transport
from holdings.holdingsiq.models import Connection
from jobs.run import JobError, Postpone, Run

PAGE_TIMEOUT_SECONDS = 10
LONGEST_OUTAGE_SECONDS = 120


@dataclass(frozen=True)
class Backoff:
    """Exponential backoff that frees the worker while it waits. Saving any other checkpoint resets it."""

    name: str
    first: float
    growth: float
    longest: float

    def waited(self, run: Run[Any]) -> float:
        return float(run.checkpoint.get("waited", {}).get(self.name, 0))

    def pause(self, run: Run[Any], stage: str, *, forget: "Backoff | None" = None) -> NoReturn:
        waited = self.waited(run)
        seconds = min(self.first + waited * (self.growth - 1), self.longest)
        with run.step() as step:
            step.checkpoint.setdefault("waited", {})[self.name] = waited + seconds
            if forget:
                step.checkpoint["waited"].pop(forget.name, None)
        run.progress(stage=stage)
        raise Postpone(seconds)


BUILDING = Backoff("building", first=1, growth=1.25, longest=30)
OUTAGE = Backoff("outage", first=2, growth=2, longest=60)
QUOTA = Backoff("quota", first=2, growth=2, longest=3600)


def outage_goes_on(run: Run[Any]) -> bool:
    return OUTAGE.waited(run) >= LONGEST_OUTAGE_SECONDS


@contextmanager
def _counted(connection: Connection, timeout: float, attempts: int) -> Iterator[Transport]:
    key = decrypt(connection.encrypted_key)
    http = Transport(connection.url, connection.customer_id, key, timeout=timeout, attempts=attempts)
    try:
        yield http
    finally:
        http.close()
        connection.count_requests(http.take_request_count())


@contextmanager
def for_page(connection: Connection) -> Iterator[Transport]:
    try:
        with _counted(connection, PAGE_TIMEOUT_SECONDS, attempts=2) as http:
            yield http
    except VendorError as error:
        raise InputError(str(error)) from None


@contextmanager
def for_job(run: Run[Any], connection: Connection) -> Iterator[Transport]:
    try:
        with _counted(connection, settings.HOLDINGSIQ_TIMEOUT_SECONDS, attempts=3) as http:
            yield http
    except QuotaSpentError as error:
        QUOTA.pause(run, f"Paused, and will resume by itself. {error}")
    except (UnavailableError, BusyError) as error:
        if not outage_goes_on(run):
            OUTAGE.pause(run, f"Trying again shortly. {error}")
        raise JobError(f"{error} Trying again for two minutes did not help.") from None
    except VendorError as error:
        raise JobError(str(error)) from None
