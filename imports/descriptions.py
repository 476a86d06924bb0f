"""What a bib says of the thing that it describes. Each fact is read only when it is asked for."""

import re
from functools import cached_property

from catalog.folding import folded_words
from catalog.keys import FORMER_NUMBER, ISBN, ISSN, LCCN, SYSTEM_NUMBER, KeySpec
from catalog.marc import stored
from catalog.marc.record import Record, values

ONLINE, MICROFORM, DISC, PHYSICAL = "online", "microform", "computer disc", "print or other physical"

# By leader/06. A computer file is missing, since e-books used to be coded as one.
_MATERIALS = {
    **dict.fromkeys("at", "text"),
    **dict.fromkeys("cd", "score"),
    **dict.fromkeys("ef", "map"),
    **dict.fromkeys("ij", "sound recording"),
    "g": "video",
}
_FORMS = {"o": ONLINE, "q": DISC, **dict.fromkeys("abc", MICROFORM)}
_ONLINE_EXTENT = re.compile(r"online|en ligne|electronic (?:resource|text|book)|e-?book")
_PHYSICAL_EXTENT = re.compile(r"\d ?(?:cm|mm|in)\b|\bcm\b")
_OWN_NUMBER = KeySpec("003+001", normaliser="system_number")

_PART_NUMBERS = {
    word: number
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
        "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
    )
    for number, word in enumerate(words.split(), 1)
}
_NUMBER = rf"\d+|(?:{'|'.join(_PART_NUMBERS)})\b"
_CAPTION = "volumes?|vols?|v|parts?|pt|book|bk|no|number|issue|episode|season|band|bd|teil|heft|tome|tomo|deel"
_CAPTIONED_NUMBER = re.compile(rf"\b(?:{_CAPTION}) ?({_NUMBER}|[a-h]\b)")
_ANY_NUMBER = re.compile(rf"\b({_NUMBER})")
_DIGITS = re.compile(r"\d+")


def _numbers(pattern: re.Pattern[str], texts: list[str]) -> tuple[str, ...]:
    found = pattern.findall(folded_words(" ".join(texts))) if texts else []
    return tuple(str(_PART_NUMBERS.get(word, word)).lstrip("0") for word in found)


class Description:
    def __init__(self, record: Record, *, is_stub: bool = False) -> None:
        self.record = record
        self.title = " ".join(values(record.first("245") or "", "abfgknps"))
        # A delete may have little but its number, so what it leaves out means nothing.
        self.is_stub = is_stub
        self.fixed = (record.first("008") or "").ljust(40, "|")

    def _text(self, tag: str, codes: str) -> str:
        return " ".join(self.record.values(tag, codes)).lower()

    @cached_property
    def carrier(self) -> str:
        """Print, online and so on, or "". The surest signs come first, since records are often cloned from print."""
        form = self.fixed[29 if self.record.leader[6] in "efgkor" else 23]
        if form in _FORMS:
            return _FORMS[form]
        extent, carriers, medium = self._text("300", "a"), self._text("338", "ab"), self._text("245", "h")
        if "micro" in extent + carriers + medium:
            return MICROFORM
        if _ONLINE_EXTENT.search(extent) or "online" in carriers or "cr" in carriers.split():
            return ONLINE
        if form == "s" or "electronic" in medium:
            return DISC if re.search("dis[ck]|rom", extent) else ONLINE
        if carriers.strip() not in ("", "unspecified", "unspecified zu") or _PHYSICAL_EXTENT.search(
            self._text("300", "ac")
        ):
            return PHYSICAL
        if any(content.startswith("cr") for content in self.record.contents("007")):
            return ONLINE
        return PHYSICAL if form in " dr" and not self.links and not self.is_stub else ""

    @property
    def material(self) -> str:
        """Empty for a brief record, which is coded as text whatever it is for."""
        material = _MATERIALS.get(self.record.leader[6], "")
        return "" if material == "text" and not self.record.first("300") else material

    @property
    def year(self) -> str:
        return self.fixed[7:11] if self.fixed[7:11].isdigit() else ""

    @property
    def edition(self) -> tuple[str, ...]:
        return _numbers(_ANY_NUMBER, self.record.values("250", "a"))[:1]

    @property
    def extent(self) -> str:
        """The number of pages, as a rule."""
        return max(_DIGITS.findall(self._text("300", "a")), key=lambda digits: (len(digits), digits), default="")

    @cached_property
    def part_numbers(self) -> tuple[str, ...]:
        numbered = self.record.values("245", "n")
        elsewhere = self.record.values("245", "abp") + self.record.values("250", "a")
        return (
            _numbers(_CAPTIONED_NUMBER, numbered)
            or _numbers(_ANY_NUMBER, numbered)
            or _numbers(_CAPTIONED_NUMBER, elsewhere)
        )

    @cached_property
    def part_name(self) -> str:
        return " ".join(self.record.values("245", "p"))

    @property
    def numbers_in_title(self) -> set[str]:
        return set(_DIGITS.findall(self.title))

    @property
    def linked_parts(self) -> set[str]:
        return set(_numbers(_CAPTIONED_NUMBER, self.record.values("856", "3")))

    @property
    def series_numbers(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for content in self.record.contents("440", "490", "830"):
            if numbers := _numbers(_ANY_NUMBER, values(content, "v")):
                found.setdefault(folded_words(" ".join(values(content, "a"))), set()).add(" ".join(numbers))
        return found

    @cached_property
    def title_proper(self) -> str:
        return " ".join(self.record.values("245", "a"))

    @property
    def subtitle(self) -> str:
        return " ".join(self.record.values("245", "b"))

    @property
    def other_titles(self) -> list[str]:
        return [title for tag in ("130", "240", "246", "247") for title in self.record.values(tag, "a")]

    @cached_property
    def main_names(self) -> set[str]:
        return self._names("100", "110", "111")

    @cached_property
    def names(self) -> set[str]:
        return self.main_names | self._names("700", "710", "711")

    @property
    def authors(self) -> set[str]:
        """The main entry, or else the editors. A 710 is too often the supplier."""
        return self.main_names or self._names("700")

    def _names(self, *tags: str) -> set[str]:
        """A person by surname and first initial, which outlast most changes to a heading."""
        found = set()
        for tag in tags:
            for content in self.record.contents(tag):
                if tag.endswith("00"):
                    surname, _, forenames = " ".join(values(content, "a")).partition(",")
                    found.add(f"{folded_words(surname)} {folded_words(forenames)[:1]}".strip())
                else:
                    found.add(folded_words(" ".join(values(content, "ab"))))
        return found - {""}

    @cached_property
    def links(self) -> set[str]:
        """The links to the resource itself, not to its table of contents or to another version."""
        fields = [content for content in self.record.contents("856") if content[1:2] not in "12"]
        return {address for content in fields for address in values(content, "u")}

    @cached_property
    def standard_numbers(self) -> set[str]:
        return {*ISBN.values(self.record), *ISSN.values(self.record)}

    @property
    def lccns(self) -> set[str]:
        return set(LCCN.values(self.record))

    @cached_property
    def system_numbers(self) -> dict[str, set[str]]:
        """Present and former system numbers, by agency."""
        found: dict[str, set[str]] = {}
        for spec in (_OWN_NUMBER, SYSTEM_NUMBER, FORMER_NUMBER):
            for number in spec.values(self.record):
                if number.startswith("("):
                    found.setdefault(number.partition(")")[0] + ")", set()).add(number)
        return found


# In a directory of the usual order: the 008's length and offset, the first 1XX to 3XX's offset, and the last's place.
_PLACES = re.compile(
    rb"(?:00[0-7].{9})*+008(....)(.....)(?:[09].{11})*+(?=[12].{6}(.....))(?:[123]..(....)(.....))+"
).match


def look_alike(first: bytes, second: bytes) -> bool:
    """Whether two stored forms have the same type, 008 and 1XX to 3XX."""
    description = _description(first)
    return description is not None and description == _description(second)


def _description(data: bytes) -> tuple[int, bytes, bytes] | None:
    if stored.is_oversize(data):
        return None
    base = int(data[12:17])
    if not (places := _PLACES(data, stored.LEADER_SIZE, base)):
        return None
    fixed_length, fixed, first, last_length, last = map(int, places.groups())
    return data[6], data[base + fixed : base + fixed + fixed_length], data[base + first : base + last + last_length]
