"""Exporting packages and their overlap, against PostgreSQL's own sorted COPY of 27 stored columns as CSV."""

import time
from functools import cache

import httpx

from benchmarks import holdings_data
from benchmarks.harness import (
    API,
    COMMAND,
    PAGE,
    SMALL,
    Bench,
    Post,
    Ways,
    benchmark,
    checked,
    discard_files,
    each_interface,
)
from benchmarks.holdings_data import package_of
from benchmarks.pages import REPEATS, report_idle
from common import bulk
from exports.eholdings.fields import GROUPS
from exports.eholdings.formats import FORMATS
from exports.eholdings.forms import MOST_PACKAGES, picker_data
from holdings import annotating
from holdings.columns import KBART_COLUMNS
from holdings.models import Agreement, AgreementLine, Note, Package

ANNOTATED_ONE_IN = 100


def annotated_package(bench: Bench, titles: int) -> Package:
    """One title in a hundred has a tag, a note and an agreement, so that every field has work to do."""
    package = package_of(bench, titles)
    agreement, new = Agreement.objects.get_or_create(name=package.name, start_date="2027-01-01")
    if new:
        ids = list(package.holdings.order_by("pk").values_list("pk", flat=True))[::ANNOTATED_ONE_IN]
        annotating.tag_holdings(ids, add=["Core"])
        Note.objects.bulk_create(Note(holding_id=pk, title="Renewal", content="Ask the faculty.") for pk in ids)
        AgreementLine.objects.bulk_create(AgreementLine(holding_id=pk, agreement=agreement) for pk in ids)
    return package


@cache
def _baseline(bench: Bench, *packages: Package) -> float:
    columns, ids = ", ".join(["id", "package_id", *KBART_COLUMNS]), ", ".join(str(each.pk) for each in packages)
    rows = f"SELECT {columns} FROM holdings_holding WHERE package_id IN ({ids}) ORDER BY sort_title"
    return min(bench.psql(f"COPY ({rows}) TO STDOUT (FORMAT csv)") for _ in range(2))


def _exporting(bench: Bench, *packages: Package) -> Ways:
    ids = [package.pk for package in packages]
    return Ways(
        Post("/exports/eholdings/start/", packages=ids, format="csv", **picker_data({})),
        Post("/api/exports/eholdings", packages=ids),
        ("export_package", *ids, "--output", bench.output),
    )


@benchmark
def package_export(bench: Bench) -> None:
    packages = {size: annotated_package(bench, size) for size in (SMALL, bench.size)}
    bulk.execute("VACUUM ANALYZE holdings_holding")  # So that autovacuum slows neither side.
    for size, interface in each_interface(bench.size):
        against = {"baseline": _baseline(bench, packages[size])}
        against |= {} if size == SMALL else {"time_at_most": 3}
        measured = bench.run(interface, _exporting(bench, packages[size]), exported=size)
        bench.report("Export all fields as CSV", interface, size, measured, **against)
        discard_files(measured.job)


@benchmark
def package_export_other_formats(bench: Bench) -> None:
    size = bench.part(10)
    package = annotated_package(bench, size)
    choices = {
        "CSV": [],
        "CSV with the 25 KBART columns too": [f"--{group.name.replace('_', '-')}=all" for group in GROUPS],
        **{each.label: ["--format", name] for name, each in FORMATS.items() if name != "csv"},
    }
    times = {}
    for label, options in choices.items():
        measured = times[label] = bench.command(*_exporting(bench, package).command, *options, exported=size)
        bench.report(f"Export a package: {label}", COMMAND, size, measured, baseline=_baseline(bench, package))
    excel, as_csv = times[FORMATS["xlsx"].label], times["CSV"].seconds
    bench.report("Export a package: Excel, against its CSV", COMMAND, size, excel, baseline=as_csv, time_at_most=5)


@benchmark
def package_export_excel_full(bench: Bench) -> None:
    """Ten times as many, to show that memory stays flat."""
    command = _exporting(bench, annotated_package(bench, bench.size)).command
    as_csv, excel = (bench.command(*command, "--format", name, exported=bench.size) for name in ("csv", "xlsx"))
    against = {"baseline": as_csv.seconds, "time_at_most": 5}
    bench.report("Export a package: Excel, against its CSV", COMMAND, bench.size, excel, **against)


@benchmark
def package_export_click(bench: Bench) -> None:
    for size, target in ((SMALL, 1), (min(bench.size, 10_000), 2)):
        package = annotated_package(bench, size)
        with bench.pages() as browser, bench.measure() as measured:
            seconds = [click_to_file(bench, browser, package) for _ in range(REPEATS)]
        measured.seconds = max(seconds)
        bench.report(f"Export, click to file, slowest of {REPEATS}", PAGE, size, measured, seconds_at_most=target)


def click_to_file(bench: Bench, browser: httpx.Client, package: Package) -> float:
    """The seconds from asking for an export of all fields to having downloaded it."""
    start = time.perf_counter()
    job = checked(bench.submit(browser, _exporting(bench, package).page), exported=package.title_count)
    for file in job.downloads:
        if len(browser.get(file.get_absolute_url()).raise_for_status().content) != file.size:
            raise RuntimeError(f"{file} did not come whole.")
    return time.perf_counter() - start


@benchmark
def small_packages(bench: Bench) -> None:
    """Loading and exporting them, at a size and at ten times that."""
    for count in (bench.part(200) // 10, bench.part(200)):
        chosen = holdings_data.small_packages(bench, count)[: min(count // 5, MOST_PACKAGES)]
        measured = bench.run(API, _exporting(bench, *chosen), exported=sum(each.title_count for each in chosen))
        bench.report("Export packages of ten titles", API, len(chosen), measured, baseline=_baseline(bench, *chosen))


@benchmark
def overlap_export(bench: Bench) -> None:
    """Every title of the cancelled package is also in the large one, which is the most work. It has no command."""
    kept = package_of(bench, bench.size).pk
    for size, interface in each_interface(bench.part(100), (PAGE, API)):
        package = package_of(bench, size)
        query = f"package={package.pk}&kept={kept}"
        ways = Ways(Post(f"/overlap/export/?{query}"), Post("/api/overlap/exports", package=package.pk, kept=[kept]))
        measured = bench.run(interface, ways, kept=size)
        bench.report("Overlap export", interface, size, measured, baseline=_baseline(bench, package))
    report_idle(bench, size, {"Overlap of that package": [f"/overlap/?{query}", f"/api/overlap?{query}"]})
