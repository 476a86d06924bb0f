"""Packages and holdings for any test, made by the real loader.

package = make_package("Nature Complete", [row("Nature", print_identifier="0028-0836"), "Cell"])
"""

from itertools import count

from django.db import transaction

from holdings.columns import KBART_COLUMNS
from holdings.loading import Load, Scope
from holdings.models import Source

# Far above the ids of real jobs, whose change records must not be mixed with these.
job_ids = count(10**9)


def row(title, *, key=None, extra=None, **columns):
    """One source row, as (key, cells, extra). A holding is the rows with one key: title_id, or else the title."""
    values = dict.fromkeys(KBART_COLUMNS, "") | {"publication_title": title} | columns
    assert len(values) == len(KBART_COLUMNS), f"Not KBART columns: {columns.keys() - set(KBART_COLUMNS)}"
    return key or values["title_id"] or title, tuple(values.values()), extra


def journal(title, issn="", begin="", end="", **columns):
    dates = {"date_first_issue_online": begin, "date_last_issue_online": end}
    return row(title, print_identifier=issn, publication_type="serial", **dates, **columns)


def publish(rows_by_package, scope=None):
    """Load {package name tuple: rows}, and return the job id, the comparison and the packages."""
    load = Load(next(job_ids))
    with transaction.atomic():
        for name, rows in rows_by_package.items():
            rows = [row(item) if isinstance(item, str) else item for item in rows]
            load.stage((position, name, *item) for position, item in enumerate(rows, 1))
            load.stage_packages([name])
        comparison = load.compare(scope or Scope())
        packages = load.publish(comparison)
        load.discard()
    return load.job_id, comparison, packages


def make_package(name="Package", rows=(), *, provider="Provider", folio_id=None, source=None):
    """Load or reload a package from rows or bare titles. With a folio_id such as "1-22" it is a vendor's."""
    provider_number, _, number = (folio_id or "").partition("-")
    if folio_id and source is None:
        source, _ = Source.objects.get_or_create(name="Vendor")
    _, _, [package] = publish({(provider_number, provider, number, name): rows}, Scope(source))
    package.refresh_from_db()
    return package


def holding(package, title):
    return package.holdings.get(publication_title=title)
