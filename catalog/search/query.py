"""The query language: its grammar, and what a query says of one record. Nothing here touches the database.

>>> query = parse_condition('856$u contains "ezproxy" and not 949 exists')
>>> query.matches(Record("", [("856", "40\\x1fuhttps://EZproxy.example.edu/")]))
True
"""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import takewhile

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from catalog.marc.record import Record, plain_text
from catalog.search.comparing import FINAL_PUNCTUATION, comparable
from catalog.search.places import BLANKS, Place, is_a_name
from catalog.search.regexes import compile_regex
from common.errors import InputError

LONGEST_QUERY = 2000
MOST_TERMS = 50
DEEPEST = 20
FIELD_OPERATORS = ("=", "contains", "starts", "matches", "exists")

_GRAMMAR = r"""
    ?any: all ("or"i all)*
    ?all: one ("and"i one)*
    ?one: "not"i one -> negation
        | "(" any ")"
        | subject operator (STRING | WORD) -> term
        | subject EXISTS -> term
    subject: WORD+
    !operator: "=" | "!=" | "<" | "<=" | ">" | ">=" | "equals"i | "contains"i | "starts"i | "matches"i
    EXISTS: "exists"i
    STRING: /"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”/
    WORD: /[^\s()"'“”=<>!]+/
    %ignore /\s+/
"""
_EXPECTED = {
    "CONTAINS": "=, contains, starts, matches or exists",
    "STRING": "a value in quotes",
    "NOT": "a field, such as 245$a,",
    "AND": "“and”, “or” or a closing bracket",
    "RPAR": "a closing bracket",
}


class QueryError(InputError):
    def __init__(self, reason: str, position: int) -> None:
        super().__init__(f"At character {position + 1}: {reason}")
        self.position = position


# Says whether the record meets a term about the catalogue, which its MARC cannot tell.
Known = Callable[["CatalogueTerm"], bool] | None


class Query:
    def matches(self, record: Record, known: Known = None) -> bool:
        raise NotImplementedError

    def terms(self) -> Iterator["Query"]:
        yield self


@dataclass(frozen=True)
class FieldTerm(Query):
    """True if any value in its place passes."""

    place: Place
    operator: str
    value: str = ""

    @cached_property
    def wanted(self) -> str:
        """The value in the form that is compared."""
        if self.operator == "matches":
            return unicodedata.normalize("NFC", self.value)
        if self.place.span:
            return comparable(self.value).translate(dict.fromkeys(map(ord, BLANKS), " "))
        text = comparable(self.value)
        return text.lstrip().rstrip(FINAL_PUNCTUATION) if self.operator == "=" else text

    def matches(self, record: Record, known: Known = None) -> bool:
        return any(map(self._passes, self.place.values(record)))

    def _passes(self, value: str) -> bool:
        if self.operator == "exists":
            return bool(self.place.span or value.strip())
        if self.operator == "matches":
            return bool(compile_regex(self.wanted).search(unicodedata.normalize("NFC", value)))
        text = comparable(value) if self.place.span else comparable(value).strip()
        if self.operator == "contains":
            return self.wanted in text
        if self.operator == "starts":
            return text.startswith(self.wanted)
        return self.wanted == (text if self.place.span else text.rstrip(FINAL_PUNCTUATION))


@dataclass(frozen=True)
class CatalogueTerm(Query):
    """Such as `record_set = "Springer"`. `catalog.search.terms` gives it its meaning."""

    name: str
    operator: str
    value: str
    position: int = field(default=0, compare=False)

    def matches(self, record: Record, known: Known = None) -> bool:
        if known is None:
            raise TypeError(f"The record alone cannot answer for {self.name}.")
        return known(self)


@dataclass(frozen=True)
class Not(Query):
    part: Query

    def matches(self, record: Record, known: Known = None) -> bool:
        return not self.part.matches(record, known)

    def terms(self) -> Iterator[Query]:
        return self.part.terms()


@dataclass(frozen=True)
class Group(Query):
    parts: tuple[Query, ...]

    def terms(self) -> Iterator[Query]:
        for part in self.parts:
            yield from part.terms()


class And(Group):
    def matches(self, record: Record, known: Known = None) -> bool:
        return all(part.matches(record, known) for part in self.parts)


class Or(Group):
    def matches(self, record: Record, known: Known = None) -> bool:
        return any(part.matches(record, known) for part in self.parts)


def quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


@lru_cache(maxsize=256)
def parse(text: str) -> Query:
    if len(text) > LONGEST_QUERY:
        raise QueryError(f"A query may have up to {LONGEST_QUERY:,} characters.", LONGEST_QUERY)
    try:
        query = _built(_parser().parse(plain_text(text)), depth=0)
    except UnexpectedInput as error:
        raise _explained(error, text) from None
    if len(list(query.terms())) > MOST_TERMS:
        raise InputError(f"A query may have up to {MOST_TERMS} conditions. For more values, use a list of IDs.")
    return query


def parse_condition(text: str) -> Query:
    """A query that a record alone can answer, stored or not."""
    query = parse(text)
    for term in query.terms():
        if isinstance(term, CatalogueTerm):
            raise QueryError(f"A condition can test only fields, such as 245$a, and not “{term.name}”.", term.position)
    return query


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic")


def _explained(error: UnexpectedInput, text: str) -> QueryError:
    position = error.pos_in_stream or 0
    if not isinstance(error, UnexpectedToken):
        is_quote = text[position] in "\"'“"
        return QueryError(
            "This quote is never closed." if is_quote else f"“{text[position]}” is out of place.", position
        )
    accepted = error.accepts or error.expected
    expected = next((words for name, words in _EXPECTED.items() if name in accepted), "the end")
    found = error.token
    if "CONTAINS" in accepted:
        found = _mistyped_operator(text if found.type == "$END" else text[:position]) or found
    if found.type == "$END":
        return QueryError(f"The query ends where {expected} should follow.", len(text))
    return QueryError(f"Expected {expected.rstrip(',')}, but found “{found}”.", found.start_pos or 0)


def _mistyped_operator(text: str) -> Token | None:
    """A field may be several words, as in `856 4#$u`, so the parser takes `contain` in `856 contain` for one more."""
    words = [*takewhile(lambda token: token.type == "WORD", [*_parser().lex(plain_text(text))][::-1])][::-1]
    return next(filter(str.isalpha, words[1:]), None) if words and not is_a_name(words[0]) else None


def _built(tree: Tree[Token], depth: int) -> Query:
    if depth > DEEPEST:
        raise InputError(f"A query may be nested up to {DEEPEST} deep.")
    if tree.data == "term":
        return _term(tree)
    parts = tuple(_built(child, depth + 1) for child in tree.children if isinstance(child, Tree))
    return Not(parts[0]) if tree.data == "negation" else And(parts) if tree.data == "all" else Or(parts)


def _term(tree: Tree[Token]) -> Query:
    tokens = list(tree.scan_values(lambda _: True))
    typed = None if tokens[-1].type == "EXISTS" else tokens.pop()
    written, value = tokens.pop().lower(), _unquoted(typed) if typed else ""
    operator = "=" if written in ("equals", "!=") else written
    subject, position = " ".join(tokens), tokens[0].start_pos or 0
    term: Query
    if is_a_name(subject):
        term = CatalogueTerm(subject.lower().replace(" ", "_"), operator, value, position)
    else:
        try:
            term = FieldTerm(Place.parse(subject), operator, value)
            position = typed.start_pos or 0 if typed else position
            _check(term)
        except InputError as error:
            raise QueryError(str(error), position) from None
    return Not(term) if written == "!=" else term


def _unquoted(token: Token) -> str:
    return token[1:-1].replace(token[0] * 2, token[0]) if token.type == "STRING" else str(token)


def _check(term: FieldTerm) -> None:
    if term.operator not in FIELD_OPERATORS:
        raise InputError(f"A field takes =, contains, starts, matches or exists, and not {term.operator}.")
    if term.operator != "exists" and not term.wanted:
        raise InputError("Give some text to look for, or ask whether the field exists.")
    if term.operator == "matches":
        compile_regex(term.wanted)
    if term.operator == "=" and (span := term.place.span) and len(term.wanted) != span[1] - span[0]:
        raise InputError(
            f"The value must be as long as {term.place}, which is {span[1] - span[0]}. Write # for a blank."
        )
