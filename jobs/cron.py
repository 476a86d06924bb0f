"""Cron expressions, read on the library's wall clock."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from croniter import CroniterError, croniter
from django.contrib.humanize.templatetags.humanize import ordinal
from django.core.exceptions import ValidationError
from django.utils import timezone

# The expressions that the schedule form writes: minute, then an hour, a day of the month and a weekday, or *.
SIMPLE = re.compile(r"(\d+) (\d+|\*) (\d+|\*) \* ([0-6]|\*)")
# Every month has a 28th.
DAYS_OF_MONTH = {str(day): ordinal(day) for day in range(1, 29)}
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
        case (minute, "*", "*", "*"):
            return f"Every hour at :{minute:0>2}"
        case (minute, hour, "*", weekday) if hour != "*":
            day = "day" if weekday == "*" else WEEKDAYS[int(weekday)]
            return f"Every {day} at {hour:0>2}:{minute:0>2}"
        case (minute, hour, day, "*") if hour != "*" and day in DAYS_OF_MONTH:
            return f"Every month on the {DAYS_OF_MONTH[day]} at {hour:0>2}:{minute:0>2}"
    return _in_words(expression) if expression else "Only on request"


def _in_words(expression: str) -> str:
    from cron_descriptor import FormatError, Options, get_description  # Slow to import, and every command would.

    minute, hour, day, month, weekday = expression.split()
    if not {day, weekday} & {"*", "?"}:  # Cron then runs on either, where cron-descriptor would say both.
        by_day, by_weekday = (
            describe(f"{minute} {hour} {each}") for each in (f"{day} {month} *", f"* {month} {weekday}")
        )
        return f"{by_day}, and also {by_weekday[0].lower()}{by_weekday[1:]}"
    try:
        return str(get_description(expression, Options(use_24hour_time_format=True, locale_code="en_US")))
    except FormatError:
        return f"By the cron expression {expression}"
