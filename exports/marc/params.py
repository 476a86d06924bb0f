from typing import NotRequired, TypedDict


class ProfileParams(TypedDict):
    """An export profile, and its rules as they stood."""

    profile: str
    profile_id: NotRequired[int | None]
    dropped_tags: list[str]
    drop_identifiers: bool


class ExportParams(ProfileParams):
    source: str  # a key of `forms.SOURCES`
    record_type: str  # "" takes both
    include_deleted: bool
    format: str
    # Each source has its own of these.
    upload: NotRequired[int]
    upload_name: NotRequired[str]
    upload_size: NotRequired[int]
    id_kind: NotRequired[str]
    search: NotRequired[dict[str, str]]
    import_job: NotRequired[int]
