"""The part of CQL that FOLIO's job list is asked in. Whatever else a query holds is refused by name.

(status==SUCCESSFUL or status=="FAILED") and startTime>="2027-01-01" sortby name/sort.descending
"""

import re
from collections.abc import Callable, Mapping

from django.db.models import Q

from common.errors import InputError

MOST_TOKENS = 200

# The condition for a relation and a term.
Index = Callable[[str, str], Q]

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[()]|[<>=]+|[^\s()<>="]+|"', re.DOTALL)
_RELATIONS = ("=", "==", "<>", "<", "<=", ">", ">=")
_DIRECTIONS = {"": "", "sort.ascending": "", "sort.descending": "-"}


def parse(query: str, indexes: Mapping[str, Index], sort_keys: Mapping[str, str]) -> tuple[Q, list[str]]:
    """The condition and the order that a query asks for. Both mappings have lower-case keys."""
    parser = _Parser(query, indexes)
    condition = parser.group(parser.clause) if parser.peek() else Q()
    order: list[str] = []
    if parser.peek() == "sortby":
        parser.take()
        while not order or parser.peek():
            key, _, direction = (token := parser.take()).lower().partition("/")
            if key not in sort_keys or direction not in _DIRECTIONS:
                raise InputError(f"Sorting by “{token}” is not supported.")
            order.append(_DIRECTIONS[direction] + sort_keys[key])
    if parser.peek():
        raise InputError(f"“{parser.take()}” is not supported at that place in the query.")
    return condition, order


class _Parser:
    def __init__(self, query: str, indexes: Mapping[str, Index]) -> None:
        self._tokens: list[str] = _TOKEN.findall(query)[::-1]
        self._indexes = indexes
        if len(self._tokens) > MOST_TOKENS:
            raise InputError(f"The query is too long. It may have {MOST_TOKENS} words and signs.")

    def peek(self) -> str:
        return self._tokens[-1].lower() if self._tokens else ""

    def take(self) -> str:
        if not self._tokens:
            raise InputError("The query ends too soon.")
        return self._tokens.pop()

    def group(self, simple: Callable[[], Q]) -> Q:
        """Operands joined from left to right, since CQL gives `and` no precedence."""
        condition = self._operand(simple)
        while self.peek() in ("and", "or", "not"):
            operator, operand = self.take().lower(), self._operand(simple)
            condition = (
                condition | operand if operator == "or" else condition & (operand if operator == "and" else ~operand)
            )
        return condition

    def clause(self) -> Q:
        name = self.take()
        if name.lower() not in self._indexes:
            raise InputError(f"The query index “{name}” is not supported.")
        if (relation := self.take()) not in _RELATIONS:
            raise InputError(f"The relation “{relation}” is not supported.")
        return self._operand(lambda: self._indexes[name.lower()](relation, self._term()))

    def _operand(self, simple: Callable[[], Q]) -> Q:
        if self.peek() != "(":
            return simple()
        self.take()
        condition = self.group(simple)
        if (token := self.take()) != ")":
            raise InputError(f"“{token}” is not supported at that place in the query.")
        return condition

    def _term(self) -> str:
        token = self.take()
        if token in ('"', ")") or token[0] in "<>=/":
            raise InputError(f"“{token}” is not supported at that place in the query.")
        return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] == '"' else token
