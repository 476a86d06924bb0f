"""What rules make of a record. Nothing here touches the database."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from catalog.edits import patterns
from catalog.edits.patterns import ANY
from catalog.edits.rules.spec import GROUP, Rule
from catalog.edits.validity import check_change
from catalog.marc.errors import RecordError
from catalog.marc.placing import NOT_REPEATABLE, put, slot_of
from catalog.marc.record import Field, Record, Subfield, data_content, is_control, subfields
from catalog.marc.scripts import partner_of
from catalog.marc.stored import MAX_RECORD_SIZE
from catalog.search.places import LEADER, Place
from catalog.search.query import FieldTerm, parse_condition

_composed = partial(unicodedata.normalize, "NFC")


@lru_cache(maxsize=64)
def compiled(rules: tuple[Rule, ...]) -> Callable[[Record], Record]:
    """It returns the same object if nothing changes, and raises `RecordError` if the result would be invalid."""
    steps = [_STEPS[rule.action](rule) for rule in rules]

    def apply(original: Record) -> Record:
        record = original
        for number, step in enumerate(steps, 1):
            edited = step.apply(record)
            # Checked after each rule, since a few that double their text would exhaust memory.
            if edited is not record and _is_far_longer(edited, original):
                raise RecordError(f"Rule {number} would make the record far longer than MARC allows.")
            record = edited
        if record is original or record == original:
            return original
        check_change(original, record)
        return record

    return apply


def _is_far_longer(edited: Record, original: Record) -> bool:
    excess = _size(edited) - MAX_RECORD_SIZE
    return excess > 0 and excess > _size(original)


def _size(record: Record) -> int:
    return sum(map(len, map(itemgetter(1), record.fields)))


class _Step:
    """One rule. Most kinds say only what becomes of each field that it chooses."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.place = place = rule.place
        self.covers = patterns.Place.model_construct(tag=place.tag, ind1=place.ind1, ind2=place.ind2).covers
        self.fits = lru_cache(maxsize=1024)(self._fits)
        self.condition = parse_condition(rule.when) if rule.when else None
        terms = self.condition.terms() if self.condition else ()
        self.tests_each_field = any(isinstance(term, FieldTerm) and term.place.tag == place.tag for term in terms)

    def _fits(self, tag: str) -> bool:
        needs_data_field = self.place.codes or (self.place.span and not self.place.is_fixed)
        return patterns.tag_fits(self.place.tag, tag) and not (needs_data_field and is_control(tag))

    def holds_for(self, record: Record) -> bool:
        return not self.condition or self.condition.matches(record)

    def chosen(self, record: Record) -> list[int]:
        """A condition on the rule's own tag sees each such field without the others."""
        fits, fields = self.fits, record.fields
        found = [n for n, field in enumerate(fields) if fits(field[0]) and self.covers(*field)]
        if not (found and self.tests_each_field):
            return found if found and self.holds_for(record) else []
        others = [field for field in fields if not fits(field[0])]
        return [n for n in found if self.holds_for(Record(record.leader, [*others, fields[n]]))]

    def apply(self, record: Record) -> Record:
        return _with_contents(record, {n: self.content(*record.fields[n]) for n in self.chosen(record)})

    def content(self, tag: str, content: str) -> str | None:
        """None removes the field."""
        if is_control(tag):
            new = self.value(content)
            return content if new == content else _control_value(new or "") or None
        pairs, codes = subfields(content), self.place.codes
        edited = []
        for code, old in pairs:
            new = self.value(old) if not codes or code in codes else old
            if new == old or (new and new.strip()):
                edited.append((code, new or ""))
        return content if edited == pairs else _joined(content, edited)

    def value(self, old: str) -> str | None:
        """Of a subfield or a control field. None, or nothing but spaces, removes it."""
        raise NotImplementedError


def _joined(content: str, pairs: list[Subfield]) -> str | None:
    return data_content(content[:2], pairs) if pairs else None


def _control_value(text: str) -> str:
    return text.replace("\\", " ")


def _with_contents(record: Record, contents: dict[int, str | None]) -> Record:
    if all(record.fields[n][1] == content for n, content in contents.items()):
        return record
    edited = [(tag, contents.get(n, content)) for n, (tag, content) in enumerate(record.fields)]
    return Record(record.leader, [(tag, content) for tag, content in edited if content is not None])


def _with_fields(record: Record, added: Iterable[Field]) -> Record:
    fields = list(record.fields)
    for field in added:
        put(fields, field)
    return record if fields == record.fields else Record(record.leader, fields)


class _Replace(_Step):
    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        self.find, self.text = _composed(rule.find), _composed(rule.text)

    def value(self, old: str) -> str:
        """Accents match however they are encoded, and text that had them decomposed stays so."""
        new = self.replaced(composed := _composed(old))
        if new == composed:
            return old
        return new if composed == old else unicodedata.normalize("NFD", new)

    def replaced(self, text: str) -> str:
        return text.replace(self.find, self.text)


class _ReplaceRegex(_Replace):
    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        self.regex = rule.regex
        # Text and group numbers, by turns.
        self.pieces = GROUP.split(self.text.replace("\\$", "{dollar}"))

    def replaced(self, text: str) -> str:
        result, end = list[str](), 0
        for match in self.regex.finditer(text):
            # Otherwise `.*` would match once more, at the end of what it had just replaced.
            if not (result and match.end() == end):
                result += [text[end : match.start()], *self._expanded(match)]
                end = match.end()
        return "".join(result) + text[end:]

    def _expanded(self, match: Any) -> list[str]:
        return [
            match.group(int(piece)) or "" if number % 2 else piece.replace("{dollar}", "$")
            for number, piece in enumerate(self.pieces)
        ]


class _Prefix(_Step):
    def value(self, old: str) -> str:
        text, prefix = old.lstrip(), self.rule.text.replace("{dollar}", "$")
        return prefix + text if text and not text.startswith(prefix) else old


class _Add(_Step):
    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        tag, content = self.place.tag, rule.addition.content
        self.field = tag, _control_value(content) if is_control(tag) else content

    def apply(self, record: Record) -> Record:
        return _with_fields(record, [self.field]) if self.holds_for(record) else record


class _AddSubfield(_Step):
    def content(self, tag: str, content: str) -> str | None:
        pairs, new = subfields(content), (self.place.codes, self.rule.text.replace("{dollar}", "$"))
        return content if new in pairs else _joined(content, [*pairs, new])


class _Remove(_Step):
    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        codes = self.place.codes or ANY
        self.patterns = [patterns.FieldPattern(tag=self.place.tag, code=code, value=rule.find) for code in codes]

    def apply(self, record: Record) -> Record:
        fields = record.fields
        gone = [n for n in self.chosen(record) if any(pattern.matches(*fields[n]) for pattern in self.patterns)]
        partners = (partner_of(record, fields[n]) for n in gone)
        return _with_contents(record, dict.fromkeys(n for n in (*gone, *partners) if n is not None))


class _RemoveSubfield(_Step):
    def value(self, old: str) -> str | None:
        return None if patterns.value_fits(self.rule.find.strip(), old) else old


class _Set(_Step):
    def apply(self, record: Record) -> Record:
        if self.place.tag != LEADER:
            return super().apply(record)
        return Record(self.content(LEADER, record.leader), record.fields) if self.holds_for(record) else record

    def content(self, tag: str, content: str) -> str:
        assert self.place.span
        start, end = self.place.span
        return content[:start].ljust(start) + self.rule.characters + content[end:]


class _Copy(_Step):
    """Also moves. A subfield that keeps its tag stays in its field, and anything else makes a new field."""

    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        self.target = Place.parse(rule.to)
        self.moves = rule.action == "move"
        self.stays_in_field = bool(self.place.codes and self.target.codes) and self.place.tag == self.target.tag

    def apply(self, record: Record) -> Record:
        if self.stays_in_field:
            return super().apply(record)
        if self.place.tag == LEADER:
            return self._with_copies(record, self._copies(record)) if self.holds_for(record) else record
        copies = {n: self._copies(Record(record.leader, [record.fields[n]])) for n in self.chosen(record)}
        if self.moves:
            record = _with_contents(record, {n: self._rest(record.fields[n][1]) for n in copies if copies[n]})
        added = [*dict.fromkeys(field for fields in copies.values() for field in fields)]
        return self._with_copies(record, added)

    def _with_copies(self, record: Record, added: list[Field]) -> Record:
        target = self.target
        if added and (slot := slot_of(target.tag)) in NOT_REPEATABLE:
            if len(added) > 1:
                raise RecordError(f"{len(added)} fields would go to {target.tag}, of which a record has only one.")
            held = {code for tag, content in record.fields if slot_of(tag) == slot for code, _ in subfields(content)}
            if target.codes and held - {target.codes}:
                raise RecordError(f"A new {target} would replace the whole {slot}, which has other subfields.")
        return _with_fields(record, added)

    def content(self, tag: str, content: str) -> str | None:
        pairs, edited = subfields(content), []
        for code, value in pairs:
            copy = self.target.codes, value
            if code not in self.place.codes:
                edited.append((code, value))
            elif self.moves:
                edited.append(copy)
            else:
                edited += [(code, value)] if copy in pairs else [(code, value), copy]
        return content if edited == pairs else _joined(self._indicators(content), edited)

    def _copies(self, source: Record) -> list[Field]:
        target = self.target
        if not (target.codes or target.is_fixed):
            tag, content = source.fields[0]
            return [] if is_control(tag) else [(target.tag, self._indicators(content) + content[2:])]
        if not (values := [value for value in self.place.values(source) if value.strip()]):
            return []
        if target.is_fixed:
            return [(target.tag, _control_value(values[0]))]
        return [(target.tag, data_content(self._indicators("  "), [(target.codes, value) for value in values]))]

    def _rest(self, content: str) -> str | None:
        codes = self.place.codes
        return _joined(content, [pair for pair in subfields(content) if pair[0] not in codes]) if codes else None

    def _indicators(self, content: str) -> str:
        wanted = self.target.ind1 + self.target.ind2
        return "".join(old if new == ANY else new for old, new in zip(content, wanted, strict=False))


_STEPS: dict[str, type[_Step]] = {
    "replace": _Replace,
    "replace_regex": _ReplaceRegex,
    "prefix": _Prefix,
    "add": _Add,
    "add_subfield": _AddSubfield,
    "remove": _Remove,
    "remove_subfield": _RemoveSubfield,
    "copy": _Copy,
    "move": _Copy,
    "set": _Set,
}
