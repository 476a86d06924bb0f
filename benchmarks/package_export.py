"""Exporting a package, against PostgreSQL's own sorted COPY of its 27 stored KBART columns as CSV."""

from benchmarks.harness import Bench, benchmark
from benchmarks.holdings_data import large_package
from common import bulk
from exports.eholdings.fields import GROUPS
from exports.eholdings.forms import picker_data
from holdings import annotating
from holdings.columns import KBART_COLUMNS
from holdings.models import Agreement, AgreementLine, Note, Package

CLICK_TITLES = 10_000
OTHER_FORMAT_TITLES = 100_000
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


@benchmark
def package_export(bench: Bench) -> None:
    package = _annotated_package(bench.size)
    baseline = _baseline(bench, package)
    export = ("export_package", package.pk, "--output", bench.folder / "package_export")
    bench.report(
        "Export all fields as CSV", "command", bench.size, bench.command(*export), baseline=baseline, time_at_most=4
    )
    every_group = [f"--{group.name.replace('_', '-')}=all" for group in GROUPS]
    bench.report(
        "The same with the 25 KBART columns too",
        "command",
        bench.size,
        bench.command(*export, *every_group),
        baseline=baseline,
    )
    for name, label in (("folio", "FOLIO's layout"), ("kbart", "KBART")):
        bench.report(
            f"Export in {label}", "command", bench.size, bench.command(*export, "--format", name), baseline=baseline
        )


@benchmark
def package_export_other_formats(bench: Bench) -> None:
    size = min(bench.size, OTHER_FORMAT_TITLES)
    export = ("export_package", _annotated_package(size).pk, "--output", bench.folder / "package_export")
    for name in ("xlsx", "marc"):
        bench.report(f"Export a package as {name.upper()}", "command", size, bench.command(*export, "--format", name))


@benchmark
def package_export_click(bench: Bench) -> None:
    size = min(bench.size, CLICK_TITLES)
    form = {"packages": _annotated_package(size).pk, "format": "csv"} | picker_data({})
    with bench.pages() as browser:
        measured = bench.job(lambda: browser.post("/exports/eholdings/start/", data=form))
    bench.report("Export all fields, from click to file", "page", size, measured, seconds_at_most=2)
