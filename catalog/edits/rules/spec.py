"""What a rule says, checked once when it is made."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic
from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from catalog.edits.patterns import ANY, MAX_TEXT, Spec, Text
from catalog.edits.rules.additions import FIXED_LENGTHS, Addition
from catalog.marc.record import plain_text
from catalog.search.places import BLANKS, LEADER, Place
from catalog.search.query import parse_condition
from catalog.search.regexes import compile_regex
from common.errors import InputError

MAX_RULES = 300
# In a replacement: `$1`, as in MarcEdit, or `\1`.
GROUP = re.compile(r"[$\\]([0-9])")
# The leader's other positions describe the encoding, and are worked out whenever a record is written.
_OPEN_IN_LEADER = {5, 6, 7, 8, 17, 18, 19}


class Action(NamedTuple):
    label: str
    # The parts that it takes beside `field` and `when`, each with its label.
    parts: dict[str, str]
    example: str
    sentence: str


_REPLACING = {"find": "Find", "text": "Replace with"}
ACTIONS = {
    "replace": Action("Replace text", _REPLACING, "856$u", "Replace “{find}” with “{text}” in {field}"),
    "replace_regex": Action(
        "Replace by regular expression", _REPLACING, "245$h", "Replace the pattern “{find}” with “{text}” in {field}"
    ),
    "prefix": Action("Prefix", {"text": "Put before it"}, "856$u", "Put “{text}” before {field}"),
    "add": Action("Add a field", {"text": "Subfields"}, "506 1#", "Add {field} {text}"),
    "add_subfield": Action("Add a subfield", {"text": "Text"}, "856$z", "Add {field} “{text}”"),
    "remove": Action("Remove a field", {"find": "With the value"}, "9XX", "Remove each field {field}{valued}"),
    "remove_subfield": Action(
        "Remove a subfield", {"find": "With the value"}, "856$z", "Remove the subfield {field}{valued}"
    ),
    "copy": Action("Copy", {"to": "To"}, "001", "Copy {field} to {to}"),
    "move": Action("Move", {"to": "To"}, "020$z", "Move {field} to {to}"),
    "set": Action("Set an indicator or position", {"text": "Value"}, "856 ind2", "Set {field} to “{text}”"),
}
# Unlike `Text`, it keeps the spaces at its ends.
_Exact = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(plain_text)]


class Rule(Spec):
    action: Literal[
        "replace", "replace_regex", "prefix", "add", "add_subfield", "remove", "remove_subfield", "copy", "move", "set"
    ]
    field: Text = Field(description="Such as `9XX`, `856$u`, `856 40$u`, `856 ind2` or `008/35-37`.")
    find: _Exact = Field(default="", description="What to replace, or the value of what to remove.")
    text: _Exact = Field(default="", description="What to write.")
    to: Text = Field(default="", description="Where to copy or move it.")
    when: Text = Field(default="", description="A condition, in the query language.")

    def __str__(self) -> str:
        valued = f" = {self.find}" if self.find else ""
        sentence = ACTIONS[self.action].sentence.format(**dict(self), valued=valued)
        return f"{sentence}, when {self.when}" if self.when else sentence

    @field_validator("text")
    @classmethod
    def _trimmed(cls, text: str, info: ValidationInfo) -> str:
        """The space in the prefix `REF ` is meant, and one after an address is not."""
        if info.data.get("action") == "prefix":
            return text.strip() if "://" in text else text.lstrip()
        return text.strip() if info.data.get("action") in ("add", "add_subfield") else text

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        try:
            _check(self)
        except InputError as error:
            raise ValueError(str(error)) from None
        return self

    @property
    def place(self) -> Place:
        return Place.parse(self.field)

    @property
    def addition(self) -> Addition:
        place = self.place
        return Addition(tag=place.tag, ind1=place.ind1, ind2=place.ind2, text=self.text)

    @property
    def characters(self) -> str:
        """What `set` writes."""
        return self.text.translate(dict.fromkeys(map(ord, BLANKS), " "))

    @property
    def regex(self) -> Any:
        return compile_regex(unicodedata.normalize("NFC", self.find))


Rules = Annotated[tuple[Rule, ...], Field(max_length=MAX_RULES)]


def rules_from(stored: Iterable[object]) -> tuple[Rule, ...]:
    """From JSON. An `InputError` names the first rule that is wrong."""
    rules = []
    for number, each in enumerate(stored, 1):
        if number > MAX_RULES:
            raise InputError(f"There may be up to {MAX_RULES} rules.")
        try:
            rules.append(Rule.model_validate(each))
        except pydantic.ValidationError as refusal:
            raise InputError(f"Rule {number}: {reason_of(refusal)}") from None
    return tuple(rules)


def numbered(stored: Iterable[object]) -> dict[str, str]:
    """For the parameters on a job's page."""
    return {f"Rule {number}": str(rule) for number, rule in enumerate(rules_from(stored), 1)}


def reason_of(refusal: pydantic.ValidationError) -> str:
    return refusal.errors()[0]["msg"].removeprefix("Value error, ")


def refuse_doubtful(rules: Iterable[Rule]) -> None:
    """For rules that are being typed or saved. Stored ones are not checked, so that they still open."""
    for number, rule in enumerate(rules, 1):
        if rule.action == "add" and (doubt := rule.addition.doubt):
            raise InputError(f"Rule {number}: {doubt}")


def _check(rule: Rule) -> None:
    action = ACTIONS[rule.action]
    if unused := [name for name in ("find", "text", "to") if getattr(rule, name) and name not in action.parts]:
        raise InputError(f"“{rule.action}” takes no “{unused[0]}”.")
    if not rule.field:
        raise InputError(f"Name the field, such as {action.example}.")
    place = rule.place
    if rule.when:
        try:
            parse_condition(rule.when)
        except InputError as error:
            raise InputError(f"The condition cannot be read. {error}") from None
    if rule.action == "set":
        _check_setting(place, rule.characters)
    elif rule.action in ("copy", "move"):
        _check_copying(rule, place)
    elif place.span or place.tag == LEADER:
        raise InputError("An indicator, a fixed position or the leader can only be set or copied.")
    elif rule.action in ("replace", "replace_regex"):
        _check_replacing(rule)
    elif rule.action == "add":
        if place.codes:
            raise InputError("Give only the tag and indicators, and type the subfields as $aGift$5XYZ.")
        try:
            _ = rule.addition
        except pydantic.ValidationError as refusal:
            raise InputError(reason_of(refusal)) from None
    elif rule.action == "remove":
        if place == Place("XXX") and not rule.find.strip():
            raise InputError("Removing XXX with no subfield or value would empty every record.")
    elif not (place.codes or (rule.action == "prefix" and place.is_fixed and place.tag not in FIXED_LENGTHS)):
        raise InputError(f"Name the subfield, as in {action.example}.")
    elif rule.action == "add_subfield" and len(place.codes) > 1:
        raise InputError("Name one subfield to add.")
    elif "text" in action.parts and not rule.text:
        raise InputError("Type the text to put in.")


def _check_setting(place: Place, value: str) -> None:
    if not place.span or (place.is_fixed and "X" in place.tag):
        raise InputError("Name an indicator or a position, such as 856 ind2, LDR/17 or 008/35-37.")
    start, end = place.span
    if place.tag == LEADER and not _OPEN_IN_LEADER.issuperset(range(start, end)):
        raise InputError("Only positions 05 to 08 and 17 to 19 of the leader can be set.")
    if end > (FIXED_LENGTHS.get(place.tag) or end):
        raise InputError(f"{place.tag} ends at position {FIXED_LENGTHS[place.tag] - 1}.")
    if not place.is_fixed and not re.fullmatch("[0-9a-z ]", value):
        raise InputError("An indicator is one digit, or # for a blank.")
    if len(value) != end - start or not (value.isascii() and value.isprintable()):
        raise InputError(f"Give one plain character for each position of {place}. Write # for a blank.")


def _check_copying(rule: Rule, source: Place) -> None:
    if not rule.to:
        raise InputError("Name the field that it goes to, such as 035$a.")
    target = Place.parse(rule.to)
    if "X" in target.tag or target.span or target.tag == LEADER or len(target.codes) > 1:
        raise InputError("It must go to one whole field or one subfield, such as 830 #0 or 035$a.")
    if rule.action == "move" and (source.span or source.tag == LEADER):
        raise InputError("An indicator, a fixed position or the leader can only be set or copied.")
    if (source.codes or source.span or source.is_fixed) and not (target.codes or target.is_fixed):
        raise InputError(f"Name the subfield that it goes to, as in {target.tag}$a.")
    if target.tag in FIXED_LENGTHS:
        raise InputError(f"{target.tag} is made of fixed positions. Set those instead.")
    if (source.tag, source.codes) == (target.tag, target.codes) and target.ind1 == target.ind2 == ANY:
        raise InputError("It would go to where it already is.")


def _check_replacing(rule: Rule) -> None:
    if not rule.find:
        raise InputError("Type what to find.")
    if rule.action == "replace_regex":
        if "C" in re.findall(r"\\(.)", rule.find):
            raise InputError(r"\C would cut a character in two. Use a full stop for any character.")
        if (highest := max(map(int, GROUP.findall(rule.text)), default=0)) > rule.regex.groups:
            raise InputError(f"The pattern has no group {highest}. Type {{dollar}} for a dollar sign.")
