"""Many sources from one CSV file. It may hold passwords, so it is read and not kept."""

from itertools import dropwhile, islice, zip_longest
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django import forms
from django.conf import settings
from django.core.files import File
from django.db import transaction

from accounts.models import User
from common import tables
from common.errors import InputError
from common.forms import named_problems
from imports.sources.forms import SourceForm
from imports.sources.models import Source

MAX_SOURCES = 1000
PROBLEMS_SHOWN = 20
COLUMNS = [*sorted({*SourceForm.base_fields, "profile"} - {"rules", "repeat", "weekday", "day", "at"})]
_YES_NO = {"yes": True, "true": True, "1": True, "x": True, "no": False, "false": False, "0": False}


@transaction.atomic
def add_from(path: Path, user: User | None) -> list[Source]:
    """All of them or none."""
    below_titles = dropwhile(lambda row: "name" not in _headings(row[1]), tables.rows(path))
    rows = [*islice(below_titles, MAX_SOURCES + 2)]
    if not 1 < len(rows) <= MAX_SOURCES + 1:
        raise InputError(
            f"The file needs a row of headings, such as name and url, and from 1 to {MAX_SOURCES:,} sources."
        )
    headings = _headings(rows[0][1])
    if unknown := [str(number) for number, name in enumerate(headings, 1) if name and name not in COLUMNS]:
        raise InputError(f"The heading of column {', '.join(unknown)} is not one of: {', '.join(COLUMNS)}.")
    if repeated := [name for name in COLUMNS if headings.count(name) > 1]:
        raise InputError(f"There are two columns for {repeated[0]}.")
    added, problems = [], []
    for line, cells in rows[1:]:
        if any(cell.strip() and not name for name, cell in zip_longest(headings, cells, fillvalue="")):
            problems.append(f"Line {line} has a value under no heading. Put quotes round a value that has a comma.")
            continue
        given: dict[str, Any] = {
            name: cell.strip() for name, cell in zip(headings, cells, strict=False) if name and cell.strip()
        }
        for name in given:
            if isinstance(SourceForm.base_fields.get(name), forms.BooleanField):
                if (answer := _YES_NO.get(given[name].lower())) is None:
                    problems.append(f"Line {line}, {name}: Write yes or no.")
                given[name] = answer
        if (form := SourceForm.with_changes(given, None, user)).is_valid():
            added.append(form.save())
        problems += [f"Line {line}, {problem}" for problem in named_problems(form)]
    if problems:
        raise InputError("\n".join(["No source was added.", *problems[:PROBLEMS_SHOWN]]))
    return added


def _headings(cells: list[str]) -> list[str]:
    return ["_".join(cell.lower().replace("-", " ").split()).replace("address", "url") for cell in cells]


def add_from_upload(file: "File[Any]", user: User) -> list[Source]:
    with NamedTemporaryFile(dir=settings.SCRATCH_FOLDER) as copy:
        copy.writelines(file.chunks())
        copy.flush()
        return add_from(Path(copy.name), user)


class BulkForm(forms.Form):
    file = forms.FileField(
        label="CSV file",
        help_text="The headings name and url, then provider and package for a title list, or profile for MARC. "
        f"All the headings are: {', '.join(COLUMNS)}.",
    )
