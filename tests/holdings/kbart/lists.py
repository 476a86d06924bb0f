"""Title lists for tests, and what became of their loads."""

from pathlib import Path

from django.core.files.base import ContentFile

from common.api import valid
from holdings.columns import KBART_COLUMNS
from holdings.kbart.forms import LoadOptionsForm
from holdings.models import Holding
from tests.support import files_of


def line(title, **columns):
    cells = dict.fromkeys(KBART_COLUMNS, "") | {"publication_title": title} | columns
    assert len(cells) == len(KBART_COLUMNS)
    return "\t".join(cells.values())


def journal(title, issn, **columns):
    usual = {
        "print_identifier": issn,
        "date_first_issue_online": "1990",
        "title_url": f"https://journals.example/{issn}",
        "title_id": f"j{issn}",
        "coverage_depth": "fulltext",
        "publisher_name": "Example Press",
        "publication_type": "serial",
        "access_type": "P",
    }
    return line(title, **usual | columns)


def title_list(*lines):
    return "".join(f"{each}\n" for each in ("\t".join(KBART_COLUMNS), *lines))


def numbered_titles(count):
    return title_list(*(line(f"Title {number:02}", title_id=f"t{number}") for number in range(1, count + 1)))


def start_load(content, package="Journals", **options):
    form = valid(LoadOptionsForm({"provider": "Example", "package": package, **options}))
    return form.start(ContentFile(content.encode() if isinstance(content, str) else content, "list.txt"), None)


def listed():
    return sorted(Holding.objects.filter(withdrawn=False).values_list("publication_title", flat=True))


def changes(job):
    return [job.result[kind] for kind in ("added", "updated", "withdrawn", "unchanged")]


def report(job, name):
    return files_of(job)[f"job_{job.pk}_{name}.csv"].decode("utf-8-sig").splitlines()


def case(name):
    return (Path(__file__).with_name("cases") / f"{name}.txt").read_bytes()
