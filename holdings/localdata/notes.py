"""Notes as an export writes them: `2027-01-05 09:30:00.000Z;General note;Renewal;Ask Jo`, with pipes between."""

import re
from datetime import UTC, datetime
from html.parser import HTMLParser
from textwrap import shorten

from django.core.exceptions import ValidationError

from holdings.models import Note

_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{1,6})?Z"
_NOTE = re.compile(rf"({_TIME});([^;]*);([^;]*)(?:;(.*))?", re.DOTALL)
_BETWEEN_NOTES = re.compile(rf" \| (?={_TIME};)")
# What is left of a cell that was too long for a workbook, or that had too many lines to be read as one.
_CUT_SHORT = re.compile(rf'^"{_TIME};|\[continued on the sheet "Long cells"\]$')
_HTML = re.compile(r"<(?:p|ul|ol|h\d|div|blockquote)[ >]")
_LONGEST: dict[str, int] = {name: getattr(Note, name).field.max_length for name in ("type", "title", "content")}


def notes_to_save(cell: str, stored: list[Note], *, is_folios: bool) -> list[tuple[str, Note]]:
    """The cell's new and edited notes, each paired with its former text. A note that the cell lacks is left alone."""
    if _CUT_SHORT.search(cell):
        raise ValidationError("The notes are too long to be read back. Empty this cell to load the rest of the row.")
    texts = _BETWEEN_NOTES.split(cell)
    forms = {text: {_comparable(re.sub(f"^{_TIME};", "", text))} for text in texts}
    given = {text: _read_note(text, is_folios=is_folios) for text in texts}
    for text, note in given.items():
        forms[text].add(_comparable(describe(note)))
    known, mentioned = {_comparable(describe(note)) for note in stored}, set().union(*forms.values())
    editable = [note for note in stored if _comparable(describe(note)) not in mentioned]
    changes = []
    for text, note in given.items():
        if forms[text].isdisjoint(known):
            _check_lengths(note)
            # The timestamp identifies the note. One edited here since the export has another, so it is not replaced.
            same = [each for each in editable if _milliseconds(each) == _milliseconds(note)]
            if len(same) > 1:
                same = [each for each in same if each.title == note.title]
            if len(same) == 1:
                note.pk = same[0].pk
                editable.remove(same[0])
            changes.append((describe(same[0]) if note.pk else "", note))
    return changes


def describe(note: Note) -> str:
    return f"{note.type};{note.title};{note.content}"


def _comparable(text: str) -> str:
    return " ".join(text.replace(r"\n", " ").split())


def _milliseconds(note: Note) -> datetime:
    return note.updated_at.replace(microsecond=note.updated_at.microsecond // 1000 * 1000)


def _read_note(text: str, *, is_folios: bool) -> Note:
    if not (match := _NOTE.fullmatch(text)):  # typed into the spreadsheet
        title = shorten(text.splitlines()[0], _LONGEST["title"], placeholder="…")
        return Note(title=title, content="" if title == text else text)
    time, kind, title, content = match.groups("")
    if is_folios:
        content = content.replace(r"\n", "\n")
        content = _PlainText.of(content) if _HTML.match(content) else content
    try:
        return Note(updated_at=datetime.fromisoformat(time).astimezone(UTC), type=kind, title=title, content=content)
    except ValueError as error:
        raise ValidationError(f"{time} is not a time.") from error


def _check_lengths(note: Note) -> None:
    for field, most in _LONGEST.items():
        if len(getattr(note, field)) > most:
            raise ValidationError(f"A note's {field} has more than {most:,} characters.")


class _PlainText(HTMLParser):
    """FOLIO's notes are HTML and ours are text. Lines and the addresses of links are kept."""

    _BLOCKS = frozenset(("p", "br", "li", "div", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"))

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._address = ""

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return "\n".join(filter(None, map(str.strip, "".join(parser._parts).splitlines())))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in self._BLOCKS:
            self._parts.append("\n")
        elif tag == "a":
            self._address = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._address and self._parts[-1:] != [self._address]:
            self._parts.append(f" ({self._address})")

    def handle_data(self, data: str) -> None:
        self._parts.append(data)
