"""Answers in the service's shapes."""

from typing import NamedTuple

import orjson

Query = dict[str, str]


class Reply(NamedTuple):
    status: int
    body: bytes = b""


class Refusal(Exception):
    def __init__(self, status: int, code: int, message: str) -> None:
        error = {"code": code, "subCode": 0, "message": message}
        self.reply = json_reply({"errors": [error]} if status == 400 else error, status)


def json_reply(body: object, status: int = 200) -> Reply:
    return Reply(status, orjson.dumps(body))


def paging(query: Query, largest: int) -> tuple[int, int]:
    count, offset = query.get("count", ""), query.get("offset", "")
    if not (count.isdecimal() and offset.isdecimal() and int(offset)):
        raise Refusal(400, 1005, "Parameters count and offset are required.")
    if not 1 <= int(count) <= largest:
        raise Refusal(400, 1006, f"Parameter Count is outside the range 1-{largest}.")
    return int(count), int(offset)
