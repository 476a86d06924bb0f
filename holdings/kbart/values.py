"""Read the cells of a title list, other than dates, undoing what spreadsheets do to them."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from stdnum import isbn, issn

from common.spreadsheet import unguard
from holdings.kbart.problems import Reading, kept, repaired

PLACEHOLDERS = {"n/a", "na", "n.a.", "#n/a", "nan", "none", "null", "unknown", "-", "--", "\u2013", "?"}
ENTITY = re.compile(r"&(?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|[a-zA-Z]{2,8}[0-9]{0,2});")
BREAKS = re.compile(r"\s*[\x00-\x1f\x7f\x85\xa0\u2028\u2029]\s*")
TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how vendors stop Excel from reading a number
SPREADSHEET_NUMBER = re.compile(r"([0-9]+)[.,]0+|([0-9]{1,3}(?:([,. '\xa0\u202f])[0-9]{3})+)(?:[.,]00?)?")
SCIENTIFIC = re.compile(r"([0-9])[.,]([0-9]+)E\+?([0-9]{1,2})", re.IGNORECASE)
# A long number after a spreadsheet kept six digits of it, and the same once it is shown in full again.
ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{1,2}|97[89][0-9]{4}0{6}", re.IGNORECASE)
STANDARD_IDENTIFIER = re.compile(r"[0-9]{4}-[0-9]{3}[0-9X]|97[89](?:-?[0-9]){10}(?<!0{6})")
IDENTIFIER_LABEL = re.compile(r"\(?\b(?:[EP]-?)?IS[SB]N(?:-1[03]\b)?\)?:?|\([A-Z. ]+\)")
DASHES = str.maketrans({"\xad": None} | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
WEB_ADDRESS = re.compile(r"(?:https?|ftp)://.+", re.IGNORECASE)
EMBARGO = re.compile(r"R[0-9]{1,5}[DMY](?:;P[0-9]{1,5}[DMY])?|P[0-9]{1,5}[DMY]")
NUMBER_TURNED_DATE = re.compile(
    r"[0-9]{1,2}[-.] ?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    r"|[0-9]{4}-[0-9]{2}-[0-9]{2}"
)
DAMAGED_CHARACTER = re.compile("[\ufffd\x80-\x9f]|Ã[¡-¿]|â€")
SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|N/A|(?:REF|VALUE|NUM|NULL|DIV/0|ERROR)!|#+)")
DIGITS_LOST = "A spreadsheet has rounded this number. Load the vendor's original file."


def tidy_column(cells: Sequence[str]) -> list[str]:
    """Tidy every cell. A look at the column as a whole shows that most need only trimming."""
    if not any(cells):
        return list(cells)
    trimmed = list(map(str.strip, cells))
    if _is_tidy("|" + "|".join(trimmed)):
        return trimmed
    changed = {cell: tidy(cell) for cell in set(trimmed) if not _is_tidy("|" + cell)}
    return list(map(changed.get, trimmed, trimmed))


def _is_tidy(text: str) -> bool:
    return (
        text.isprintable()
        and '="' not in text
        and "|'" not in text
        and not ("&" in text and ENTITY.search(text))
        and (text.isascii() or unicodedata.is_normalized("NFC", text))
    )


def tidy(cell: str) -> str:
    """One line of composed Unicode, free of HTML entities and of guards against spreadsheets."""
    cell = match[1] if (match := TEXT_FORMULA.fullmatch(cell)) else unguard(cell)
    # Text is often escaped twice, and an exported list must load again to the same text.
    while (plain := ENTITY.sub(_unescape, cell)) != cell:
        cell = plain
    return unicodedata.normalize("NFC", BREAKS.sub(" ", cell)).strip()


def _unescape(entity: re.Match[str]) -> str:
    # html.unescape also reads `&notes;` as `&not` and `es;`.
    plain = html.unescape(entity[0])
    return plain if len(plain) <= 2 else entity[0]


def is_placeholder(typed: str) -> bool:
    return typed.lower() in PLACEHOLDERS


def plain_characters(typed: str) -> str:
    """Without the wide digits and the dashes of word processors, or a spreadsheet's leading apostrophe."""
    return unicodedata.normalize("NFKC", typed).translate(DASHES).lstrip("'")


def whole_number(typed: str) -> str:
    """Undo number formats: 2008.0, 2,008 and 2.008E+03 are all 2008. Other text is unchanged."""
    if match := SPREADSHEET_NUMBER.fullmatch(typed):
        return match[1] or match[2].replace(match[3], "")
    if (match := SCIENTIFIC.fullmatch(typed)) and len(match[2]) == int(match[3]):
        return match[1] + match[2]
    return typed


def read_identifiers(typed: str) -> Reading:
    """Read one or more ISSNs or ISBNs. Several come back separated by semicolons."""
    if is_placeholder(typed):
        return Reading("")
    text = whole_number(plain_characters(typed))
    if ROUNDED.fullmatch(text):
        return kept(typed, DIGITS_LOST)
    text = IDENTIFIER_LABEL.sub(" ", text.upper()).strip()
    if single := _identifier(text):
        return single
    parts = [_identifier(part) for part in re.split(r"[\s;,|/]+", text) if part]
    if parts and all(part and not part.outcome for part in parts):
        return Reading("; ".join(dict.fromkeys(part.value for part in parts if part)))
    return kept(typed, "This is not an ISSN or an ISBN.")


def _identifier(text: str) -> Reading | None:
    digits = text.replace("-", "").replace(" ", "")
    if not re.fullmatch(r"[0-9]{4,12}[0-9X]", digits):
        return None
    if len(digits) == 8 and (STANDARD_IDENTIFIER.fullmatch(text) or issn.is_valid(digits)):
        return Reading(issn.format(digits))
    if len(digits) == 10 or (len(digits) == 13 and STANDARD_IDENTIFIER.fullmatch(digits)):
        return Reading(text.replace(" ", ""))
    if text.isdigit():  # saved as a number; the check digit vouches for the repair
        why = "a spreadsheet dropped its leading zeros"
        if len(text) < 8 and issn.is_valid(text.zfill(8)):
            return repaired(issn.format(text.zfill(8)), why)
        if len(text) in (8, 9) and isbn.is_valid(text.zfill(10)):
            return repaired(text.zfill(10), why)
    return None


def read_title_id(typed: str) -> Reading:
    """A provider's own key can be any text, so only unmistakable damage is undone."""
    if is_placeholder(typed) and not typed.isalpha():  # NA could be a journal's code
        return Reading("")
    if ROUNDED.fullmatch(whole_number(typed)):
        return kept(typed, DIGITS_LOST)
    if SCIENTIFIC.fullmatch(typed) or re.fullmatch(r"[0-9]+\.0|[0-9]{1,3}(?:,[0-9]{3})+", typed):
        return Reading(whole_number(typed))
    return Reading(typed)


def read_numbering(typed: str) -> Reading:
    """Volumes and issues are text, such as `9 Part A`."""
    if NUMBER_TURNED_DATE.fullmatch(typed):
        return kept(typed, "A spreadsheet may have turned a number such as 1-2 into this date.")
    if re.fullmatch(r"[0-9]+[.,]0+|[0-9],[0-9]{3}", typed):
        return Reading(whole_number(typed))
    return Reading("" if is_placeholder(typed) else typed)


def read_url(typed: str) -> Reading:
    if WEB_ADDRESS.fullmatch(typed):
        return Reading(typed)
    if is_placeholder(typed):
        return Reading("")
    return kept(typed, "This is not a full web address, so it will not work as a link.")


def read_embargo(typed: str) -> Reading:
    walls = re.split("[;,]", typed.upper().replace(" ", ""))
    embargo = ";".join(sorted(filter(None, walls), reverse=True))  # R comes before P
    if EMBARGO.fullmatch(embargo):
        return Reading(embargo)
    if is_placeholder(typed):
        return Reading("")
    return kept(typed, "This is not a KBART embargo, such as P1Y, R180D or R10Y;P30D.")


def read_title(typed: str) -> Reading:
    if SPREADSHEET_ERROR.fullmatch(typed):
        return kept(typed, "A spreadsheet has replaced the title with an error. Load the vendor's original file.")
    if DAMAGED_CHARACTER.search(typed):
        return kept(typed, "A character is damaged, probably by saving the file in the wrong encoding.")
    return Reading(typed)


@dataclass(frozen=True)
class Vocabulary:
    """KBART's terms for a column, each with its spellings in lower-case letters alone."""

    spellings: dict[str, tuple[str, ...]]

    def term(self, typed: str) -> str:
        letters = "".join(filter(str.isalnum, plain_characters(typed).lower()))
        return next((term for term, known in self.spellings.items() if letters in known), "")

    def read(self, typed: str) -> Reading:
        terms = [self.term(part) for part in re.split("[;,]", typed) if part.strip()]
        if terms and all(terms):
            return Reading("; ".join(terms))
        if is_placeholder(typed):
            return Reading("")
        return kept(typed, f"KBART expects one of: {', '.join(self.spellings)}.")


COVERAGE_DEPTHS = Vocabulary(
    {
        "fulltext": ("fulltext", "volltext", "texteintégral", "textocompleto"),
        "abstracts": ("abstracts", "abstract"),
        "selected articles": ("selectedarticles",),
        # OCLC's, which its title lists and its customers' use.
        "ebook": ("ebook",),
        "video": ("video",),
        "audio": ("audio",),
    }
)
PUBLICATION_TYPES = Vocabulary(
    {
        "serial": ("serial", "serials", "journal", "ejournal", "periodical"),
        "monograph": ("monograph", "monographs", "book", "ebook"),
    }
)
ACCESS_TYPES = Vocabulary({"F": ("f", "free", "oa", "openaccess"), "P": ("p", "paid")})
