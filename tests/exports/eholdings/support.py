"""A small annotated knowledge base, and ways to export it and read the files back."""

import csv
import io
import re
from datetime import UTC, date, datetime

from exports.eholdings.forms import ExportForm, picker_data
from exports.eholdings.jobs import ExportHoldings
from holdings import annotating
from holdings.kbart.forms import LoadOptionsForm
from holdings.models import AccessStatusType, Agreement, Note, Package
from jobs.submit import submit
from tests.holdings.factories import holding, journal, make_package, row
from tests.support import files_of, work_off

NOTED = datetime(2026, 3, 4, 15, 6, 7, 89_000, UTC)
TIME = re.compile(r"^\d{4}(_\d\d){5}_|_\d{4}-\d\d-\d\d")
ZOO = {"title_id": "zoo", "title_url": "https://example.org/zoo", "embargo_info": "P6M"}


def wiley():
    package = make_package(
        "Wiley Online Library",
        [
            journal("Zoo Biology", "0733-3188", "1982-01-01", "1990", num_first_vol_online="1", **ZOO),
            journal("Zoo Biology", "0733-3188", "1997-03", num_first_vol_online="16", **ZOO),
            row(
                'Ångström, "the" book',
                title_id="b1",
                online_identifier="9781444316971;9781282461215",
                publication_type="monograph",
                first_author="Holt",
                publisher_name="Wiley",
                monograph_edition="2",
                date_monograph_published_online="2010-05",
                extra={"oclc": "77"},
            ),
            row("=1+1", title_id="f1"),
        ],
        provider="Wiley",
    )
    zoo = holding(package, "Zoo Biology")
    annotating.tag_holdings([zoo.pk], add=["Core", "Review"])
    annotating.tag_packages([package.pk], add=["Big"])
    annotating.customise(zoo, access_status=AccessStatusType.objects.create(name="Trial"))
    annotating.customise(zoo, custom_embargo="2 Weeks", custom_value_2="Fund 7", hidden=True, proxy="ezproxy")
    for title, content in (("Old", "First line\nsecond"), ("New", "Renew")):
        annotating.save_note(Note(holding=zoo, title=title, content=content))
    annotating.save_note(Note(package=package, title="Contact", content="Ask Jo"))
    Note.objects.update(updated_at=NOTED)
    for name in ("Deal", "Archive"):
        agreement = Agreement.objects.create(name=name, start_date=date(2026, 1, 1))
        annotating.link_agreement(zoo, agreement)
    annotating.link_agreement(package, agreement)
    return package


def export(*packages, format="csv", search="", holding=None, options=(), **choices):
    """Run an export, and return the job and its files by their names without the time or date."""
    data = {
        "packages": [each.pk for each in packages],
        "holding": holding and holding.pk,
        "all_packages": not (packages or holding),
    }
    data |= dict.fromkeys(options, True)
    form = ExportForm(data | {"format": format, "search": search} | picker_data(choices))
    assert form.is_valid(), form.errors
    job = work_off(submit(ExportHoldings, form.selection().params(), None))
    assert (job.status, job.error) == ("successful", "")
    return job, {TIME.sub("", name): data for name, data in files_of(job).items()}


def table(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), strict=True))


def filled(data):
    """Each row's cells that are not empty, by heading."""
    headings, *rows = table(data)
    return [{heading: cell for heading, cell in zip(headings, cells, strict=True) if cell} for cells in rows]


def load(path, name):
    form = LoadOptionsForm({"provider": "Provider", "package": name})
    assert form.is_valid()
    job = work_off(form.start(path, None))
    assert job.is_completed, job.error
    return job, Package.objects.get(name=name)
