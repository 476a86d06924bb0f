"""SQL for the ways in which values are printed, so that PostgreSQL can write whole rows by itself."""

from django.contrib.postgres.aggregates import StringAgg
from django.db.models import Case, Expression, F, Func, OuterRef, Q, Subquery, TextField, Value, When
from django.db.models.functions import Coalesce, NullIf
from django.db.models.lookups import Exact

from holdings.columns import RECORD_SEPARATOR
from holdings.effective import NO_PROXY
from holdings.models import AgreementLine, Note

# A field's name, or any expression.
Sql = str | F | Expression | Subquery


def sql(template: str, *arguments: Sql, joiner: str = ", ") -> Func:
    """Text from a template in which `%(expressions)s` stands for the arguments."""
    return Func(*arguments, template=template, arg_joiner=joiner, output_field=TextField())


def concat(*parts: Sql) -> Func:
    return sql("(%(expressions)s)", *parts, joiner=" || ")


def first(*choices: Sql) -> Expression:
    return Coalesce(*choices, output_field=TextField())


def unless_blank(text: Sql) -> Expression:
    return NullIf(text, Value(""), output_field=TextField())


def when(condition: Q | Expression, then: Sql, otherwise: Sql | None = None) -> Case:
    return Case(When(condition, then=then), default=otherwise, output_field=TextField())


def either(flag: Sql, yes: str = "Yes", no: str = "No") -> Func:
    """A flag in words, or null if it is null."""
    return sql(f"CASE %(expressions)s WHEN true THEN '{yes}' WHEN false THEN '{no}' END", flag)


def selection_status(selected: Sql) -> Func:
    return either(selected, "Selected", "Not selected")


def visibility(hidden: Sql, reason: Sql) -> Func:
    explanation = first(concat(Value(" ("), unless_blank(reason), Value(")")), Value(""))
    return concat(either(hidden, "No", "Yes"), explanation)


def proxy(name: Sql, inherited: Sql) -> Expression:
    named = NullIf(unless_blank(name), Value(NO_PROXY), output_field=TextField())
    return first(concat(named, either(inherited, "(inherited)", "")), Value("None"))


def token(owner: str) -> Expression:
    pair = concat(f"{owner}token_prompt", Value(";"), f"{owner}token_value")
    return NullIf(pair, Value(";"), output_field=TextField())


def joined(array: str, separator: str) -> Func:
    return sql("array_to_string(%(expressions)s)", array, Value(separator))


def of_every_row(column: str) -> Expression:
    """A KBART column of all of a holding's rows, in the same order for every column."""
    further = sql(
        f"(SELECT string_agg(further ->> '{column}', '{RECORD_SEPARATOR}')"
        " FROM jsonb_array_elements(%(expressions)s) further)",
        "further_rows",
    )
    both = concat(column, Value(RECORD_SEPARATOR), further)
    any_filled = sql(f"jsonb_path_exists(%(expressions)s, '$[*].{column} ? (@ != \"\")')", "further_rows")
    several = Q(further_rows__isnull=False) & (~Q(**{column: ""}) | Q(Exact(any_filled, Value(True))))
    return when(several, both, column)


def addresses() -> Expression:
    """A holding's address or, where its rows have different ones, that of each."""
    first_address = sql("jsonb_build_object('first', %(expressions)s)", "title_url")
    differs = sql(
        "jsonb_path_exists(%(expressions)s)", "further_rows", Value("$[*].title_url ? (@ != $first)"), first_address
    )
    several = Q(further_rows__isnull=False) & Q(Exact(differs, Value(True)))
    return when(several, of_every_row("title_url"), "title_url")


_NOTE = concat(
    sql("to_char(%(expressions)s AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.MS\"Z;\"')", "updated_at"),
    sql("concat_ws(';', %(expressions)s)", "type", "title", "content"),
)
_AGREEMENT = sql(
    "concat_ws(';', %(expressions)s)",
    sql("to_char(%(expressions)s, 'YYYY-MM-DD')", "agreement__start_date"),
    "agreement__name",
    "agreement__status",
)


class Attachments:
    """The notes and agreements of a row's package or holding, whose id is in the field `owner_id`."""

    def __init__(self, owner: str, owner_id: str) -> None:
        self._owner = owner
        self._owner_id = owner_id
        self._mine = {owner: OuterRef(owner_id)}

    def notes(self) -> Expression:
        return self._all(Note, _NOTE)

    def agreements(self) -> Expression:
        return self._all(AgreementLine, _AGREEMENT)

    def note(self, index: int) -> Expression:
        return self._if_any(Subquery(Note.objects.filter(**self._mine).values(text=_NOTE)[index : index + 1]))

    def _all(self, model: type[Note | AgreementLine], text: Expression) -> Expression:
        records = StringAgg(text, RECORD_SEPARATOR, order_by=model._meta.ordering or ())
        grouped = model._default_manager.filter(**self._mine).order_by().values(self._owner)
        return self._if_any(Subquery(grouped.annotate(text=records).values("text")))

    def _if_any(self, lookup: Subquery) -> Expression:
        return when(Q(**{f"{self._owner_id}__isnull": False}), lookup)


# Only a holding with local data can have notes or agreements, which spares all the others a look-up.
OF_HOLDING = Attachments("holding", "local__holding_id")
OF_PACKAGE = Attachments("package", "pk")
