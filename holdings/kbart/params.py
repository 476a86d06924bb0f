from typing import Literal, NotRequired, TypedDict


class LoadParams(TypedDict):
    upload: int
    file_name: str
    file_size: int
    provider: str
    package: str
    # None until the package exists.
    package_id: NotRequired[int | None]
    date_order: Literal["", "day-first", "month-first"]
    encoding: NotRequired[str]
    dry_run: NotRequired[bool]
