from typing import TypedDict


class LocalDataParams(TypedDict):
    upload: int
    file_name: str
    # The package that every row is of, whatever the file says.
    package: int | None
    clear_empty: bool
    encoding: str
    dry_run: bool
