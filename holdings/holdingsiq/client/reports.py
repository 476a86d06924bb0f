"""The calls that stage and download holdings."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, TypeAdapter

from holdings.holdingsiq.client.transport import Transport, decode

CLASSIC = "/holdings"
TRANSACTIONS = "/reports/holdings/transactions"
DELTAS = "/reports/holdings/deltas"
FORMAT = {"format": "kbart2"}


class State(StrEnum):
    ABSENT = "none"
    RUNNING = "inprogress"
    COMPLETED = "completed"
    FAILED = "failed"

    @classmethod
    def read(cls, spelling: object) -> Self:
        """Each endpoint spells these its own way. An unknown word is waited out."""
        word = str(spelling or "none").lower().replace(" ", "").replace("_", "")
        word = "completed" if word == "complete" else word
        return cls(word if word in list(cls) else "inprogress")


# The service's timestamps have no zone, and are taken to be UTC.
Moment = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]
BlankIsNone = BeforeValidator(lambda value: None if value == "" else value)
# Ids go into paths, so nothing that could change a path is accepted as one.
Id = Annotated[str, Field(pattern=r"^[\w-]{1,100}$")]
_checked_id = TypeAdapter[str](Id).validate_python


class Status(BaseModel):
    """Of a classic snapshot, a transaction or a delta."""

    state: Annotated[State, BeforeValidator(State.read)] = Field(default=State.ABSENT, alias="status")
    created: Annotated[Moment | None, BlankIsNone] = Field(
        default=None, validation_alias=AliasChoices("created", "creationDate")
    )
    expires: Annotated[Moment | None, BlankIsNone] = Field(default=None, alias="expirationDate")
    total: Annotated[int | None, BlankIsNone] = Field(default=None, alias="totalCount")

    @property
    def is_pending(self) -> bool:
        return self.state in (State.ABSENT, State.RUNNING)

    @property
    def stamp(self) -> str:
        """What tells one classic snapshot from another."""
        return self.created.isoformat() if self.created else ""


class Transaction(Status):
    id: Id = Field(alias="transactionId")

    @property
    def path(self) -> str:
        return f"{TRANSACTIONS}/{self.id}"


def _read_transactions(body: bytes) -> list[Transaction]:
    listed = map(Transaction.model_validate, decode(body)["transactionIds"] or [])
    return sorted(listed, key=lambda each: each.created or datetime.min.replace(tzinfo=UTC))


def _read_status(body: bytes) -> Status:
    return Status.model_validate(decode(body.strip() or b"{}") or {})


def check_credentials(http: Transport) -> None:
    http.get("/", lambda body: decode(body)["proxy"])


def status(http: Transport, path: str) -> Status:
    return http.get(f"{path}/status", _read_status)


def request_snapshot(http: Transport, *, force: bool = False) -> None:
    """`force` overwrites a running snapshot, and is only for one that is stuck."""
    http.post(CLASSIC, bytes, {"force": "true"} if force else None)


def transactions(http: Transport) -> list[Transaction]:
    """Oldest first."""
    return http.get(TRANSACTIONS, _read_transactions)


def request_transaction(http: Transport) -> str:
    return http.post("/reports/holdings", lambda body: _checked_id(decode(body)["transactionId"]), FORMAT)


def request_delta(http: Transport, previous: str, current: str) -> str:
    between = {"currentSnapshotId": current, "previousSnapshotId": previous}
    return http.post(DELTAS, lambda body: _checked_id(body.decode().strip('"\r\n\t ')), json=between)
