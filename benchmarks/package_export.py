"""Exporting a package, against PostgreSQL's own sorted COPY of its 27 stored KBART columns as CSV."""

import shutil

from benchmarks.harness import Bench, Measured, benchmark
from benchmarks.holdings_data import large_package
from common import bulk
from exports.eholdings.fields import GROUPS
from exports.eholdings.formats import FORMATS
from exports.eholdings.forms import picker_data
from holdings import annotating
from holdings.columns import KBART_COLUMNS
from holdings.models import Agreement, AgreementLine, Note, Package

CLICK_TITLES = 10_000
ANNOTATED_ONE_IN = 100


def _annotated_package(titles: int) -> Package:
    """One title in a hundred has a tag, a note and an agreement, so that every field has work to do."""
    package = large_package(titles)
    agreement, new = Agreement.objects.get_or_create(name=package.name, start_date="2027-01-01")
    if new:
        ids = list(package.holdings.order_by("pk").values_list("pk", flat=True))[::ANNOTATED_ONE_IN]
        annotating.tag_holdings(ids, add=["Core"])
        Note.objects.bulk_create(Note(holding_id=pk, title="Renewal", content="Ask the faculty.") for pk in ids)
        AgreementLine.objects.bulk_create(AgreementLine(holding_id=pk, agreement=agreement) for pk in ids)
        bulk.execute("VACUUM ANALYZE")
    return package


def _baseline(bench: Bench, package: Package) -> float:
    columns = ", ".join(["id", "package_id", *KBART_COLUMNS])
    rows = f"SELECT {columns} FROM holdings_holding WHERE package_id = {package.pk} ORDER BY sort_title"
    return min(bench.psql(f"COPY ({rows}) TO STDOUT (FORMAT csv)") for _ in range(2))


def _checked(measured: Measured, package: Package) -> Measured:
    assert measured.job
    assert measured.job.counts == {"exported": package.title_count}, measured.job.counts
    return measured


def _export(bench: Bench, package: Package, *options: str) -> Measured:
    output = bench.folder / "package_export"
    measured = bench.command("export_package", package.pk, "--output", output, *options)
    shutil.rmtree(output)
    return _checked(measured, package)


@benchmark
def package_export(bench: Bench) -> None:
    package = _annotated_package(bench.size)
    baseline = _baseline(bench, package)
    measured = _export(bench, package)
    bench.report("Export all fields as CSV", "command", bench.size, measured, baseline=baseline, time_at_most=4)


@benchmark
def package_export_other_formats(bench: Bench) -> None:
    package = _annotated_package(bench.size // 10)
    baseline = _baseline(bench, package)
    ways = {
        "CSV with the 25 KBART columns too": [f"--{group.name.replace('_', '-')}=all" for group in GROUPS],
        **{each.label: ["--format", name] for name, each in FORMATS.items() if name != "csv"},
    }
    for label, options in ways.items():
        measured = _export(bench, package, *options)
        bench.report(f"Export a package: {label}", "command", package.title_count, measured, baseline=baseline)


@benchmark
def package_export_click(bench: Bench) -> None:
    package = _annotated_package(min(bench.size, CLICK_TITLES))
    form = {"packages": package.pk, "format": "csv"} | picker_data({})
    with bench.pages() as browser:
        measured = _checked(bench.job(lambda: browser.post("/exports/eholdings/start/", data=form)), package)
    bench.report("Export all fields, from click to file", "page", package.title_count, measured, seconds_at_most=2)
