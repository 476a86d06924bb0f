"""Recognise a row whose cells have slipped into the wrong columns."""

from collections.abc import Callable

from holdings.kbart import values
from holdings.kbart.header import Header
from holdings.kbart.problems import Outcome

SHIFTS = (1, -1, 2, -2, 3, -3)
# Columns whose values are recognisable wherever they land.
LANDMARKS: dict[str, Callable[[str], object]] = {
    "print_identifier": values.STANDARD_IDENTIFIER.fullmatch,
    "online_identifier": values.STANDARD_IDENTIFIER.fullmatch,
    "title_url": values.WEB_ADDRESS.fullmatch,
    "embargo_info": values.EMBARGO.fullmatch,
    "coverage_depth": values.COVERAGE_DEPTHS.term,
    "publication_type": values.PUBLICATION_TYPES.term,
    "access_type": values.ACCESS_TYPES.term,
}
# A landmark's value may well belong in these: title_id is often an ISBN or a web address.
OPEN_COLUMNS = ("print_identifier", "online_identifier", "title_id", "notes")


def describe_shift(cells: list[str], header: Header) -> str:
    """Say how the row is shifted, or nothing. One misplaced value counts only if it is conclusive."""
    cells = [cell.strip() for cell in cells] + [""] * header.width
    columns = {position: column for column, position in header.positions.items()}
    for shift in SHIFTS:
        strays = [
            (column, position + shift)
            for column, fits in LANDMARKS.items()
            if (position := header.positions.get(column, -1)) >= 0
            and 0 <= position + shift < len(cells)
            and fits(cells[position + shift])
            and not fits(cells[position])
            and not _is_at_home(cells[position + shift], columns.get(position + shift, ""))
        ]
        overflows = shift > 0 and any(cells[header.width :])
        is_out_of_place = any(position in columns and columns[position] not in OPEN_COLUMNS for _, position in strays)
        if strays and (is_out_of_place or overflows or _reach_past_identifiers(strays)):
            column, position = strays[-1]
            return (
                f"The cells are shifted {abs(shift)} to the {'right' if shift > 0 else 'left'}: "
                f"the {column} is under {columns.get(position) or header.other_name(position)}."
            )
    return ""


def _is_at_home(cell: str, column: str) -> bool:
    """Vocabularies overlap: `ebook` is a coverage depth and a publication type."""
    return column in LANDMARKS and column not in OPEN_COLUMNS and bool(LANDMARKS[column](cell))


def is_fragment(cells: list[str], header: Header) -> bool:
    """Whether this is what follows an unquoted line break: a short row with other text for its identifiers."""
    found = {column: cells[at].strip() for column, at in header.positions.items() if at < len(cells)}
    identifiers = (found.get(column) for column in ("print_identifier", "online_identifier"))
    return (
        len(cells) < header.width - max(SHIFTS)
        and any(cell and values.read_identifiers(cell).outcome is Outcome.KEPT for cell in identifiers)
        and not any(fits(found.get(column, "")) for column, fits in LANDMARKS.items())
    )


def _reach_past_identifiers(strays: list[tuple[str, int]]) -> bool:
    """An online ISSN without a print one looks shifted, but is ordinary."""
    return sum(not column.endswith("_identifier") for column, _ in strays) >= 2
