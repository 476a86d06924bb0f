from typing import NotRequired, TypedDict

from catalog.search.choosing import Choice


class ProfileParams(TypedDict):
    """An export profile, and its rules as they stood."""

    profile: str
    profile_id: NotRequired[int | None]
    dropped_tags: list[str]
    drop_identifiers: bool
    rules: NotRequired[list[dict[str, str]]]


class ExportParams(Choice, ProfileParams):
    format: str
    # Of a CSV or Excel file: the names of mapped fields, and places such as `245$a`.
    columns: NotRequired[list[str]]
