"""Cron expressions, read on the library's wall clock."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from croniter import CroniterError, croniter
from django.core.exceptions import ValidationError
from django.utils import timezone

# The expressions that the schedule form writes: minute, then an hour or *, then a weekday or *.
SIMPLE = re.compile(r"(\d+) (\d+|\*) \* \* ([0-6]|\*)")
WEEKDAYS = [calendar.day_name[6], *calendar.day_name[:6]]


def validate(expression: str) -> None:
    if len(expression.split()) != 5 or not croniter.is_valid(expression):
        raise ValidationError("Give minute, hour, day, month and weekday, such as 30 6 1 * * for 06:30 on the 1st.")
    try:
        next_run(expression, timezone.now())
    except CroniterError:
        raise ValidationError("That date never comes.") from None


def next_run(expression: str, after: datetime) -> datetime:
    """A time that the clock skips runs an hour later. One that it repeats runs once, unless every hour has a run."""
    zone = timezone.get_default_timezone()
    if expression.split()[1] == "*":
        return croniter(expression, after.astimezone(zone)).get_next(datetime).astimezone(UTC)
    times = croniter(expression, timezone.make_naive(after, zone))
    while True:
        moment: datetime = times.get_next(datetime).replace(tzinfo=zone, fold=0).astimezone(UTC)
        if moment > after:
            return moment


def runs_from(expression: str, first: datetime, count: int) -> Iterator[datetime]:
    for _ in range(count):
        yield first
        first = next_run(expression, first)


def describe(expression: str) -> str:
    match simple.groups() if (simple := SIMPLE.fullmatch(expression)) else None:
        case (minute, "*", "*"):
            return f"Every hour at :{minute:0>2}"
        case (minute, hour, weekday) if hour != "*":
            day = "day" if weekday == "*" else WEEKDAYS[int(weekday)]
            return f"Every {day} at {hour:0>2}:{minute:0>2}"
    return f"Cron: {expression}" if expression else "Only on request"
