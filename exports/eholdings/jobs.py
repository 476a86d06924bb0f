from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import Role
from common.bulk import execute
from exports.eholdings.fields import HOLDING_FIELDS, PACKAGE_FIELDS, TITLE_FIELDS, Field
from exports.eholdings.formats import FORMATS, Sink
from exports.eholdings.selection import Selection, SelectionParams
from exports.eholdings.tables import Table
from holdings.filters import check_names
from holdings.models import Holding, Package
from holdings.search import TitleSearch
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import JobError, Run


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, whatever is loaded or edited meanwhile."""
    with transaction.atomic():
        execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def planned_files(job: Job) -> dict[str, list[Table]]:
    """The tables of each file of an export, by its name."""
    selection = Selection.from_params(job.params)
    return FORMATS[selection.format].files(selection, timezone.localtime(job.created_at))


def has_titles(selection: Selection) -> bool:
    return bool(selection.title_fields or selection.holding or FORMATS[selection.format].fixed_fields)


def count_rows(selection: Selection) -> int:
    """What the job counts as exported: titles, or packages where no titles go out."""
    chosen = FORMATS[selection.format]
    if chosen.is_for_readers(selection.as_supplied):
        return chosen.titles(selection).count()
    return selection.count_titles() if has_titles(selection) else len(selection.packages)


def describe_contents(format_name: str, *, as_supplied: bool, proxied: bool) -> str:
    """For a job's page, where the format gives a choice."""
    if not FORMATS[format_name].fixed_fields:
        return ""
    return "As supplied" if as_supplied else "What readers get" + ", through their proxies" * proxied


def _check_nothing_is_gone(selection: Selection) -> None:
    """Fail a saved export whose package, title or tag is gone. It would otherwise succeed with an empty file."""
    check_names(TitleSearch(selection.search))
    if gone := Package.objects.filter(pk__in=selection.packages, withdrawn=True).first():
        raise JobError(f"The package “{gone}” has been withdrawn. Choose the packages again.")
    if gone_title := Holding.objects.filter(pk=selection.holding or 0, withdrawn=True).first():
        raise JobError(f"The title “{gone_title}” has been withdrawn from its package.")


def _headings(keys: list[str], declared: dict[str, Field]) -> str:
    if declared.keys() <= set(keys):
        return ", ".join(["All", *(HOLDING_FIELDS[key].heading for key in keys if key not in declared)])
    return ", ".join(HOLDING_FIELDS[key].heading for key in keys)


@register
class ExportHoldings(JobKind[SelectionParams]):
    name = "export_package"
    label = "eHoldings"
    role = Role.LIBRARIAN
    outcomes = ("exported",)
    is_export = True
    detail_template = "eholdings/job.html"

    def describe(self, params: SelectionParams) -> str:
        if given := params.get("description"):
            return str(given)
        selection = Selection.from_params(params)
        search = TitleSearch(selection.search).describe()
        label = FORMATS[selection.format].label + ", as supplied" * selection.as_supplied
        return f"{selection.subject} as {label}" + (f" ({search})" if search else "")

    def is_large(self, params: SelectionParams) -> bool:
        selection = Selection.from_params(params)
        chosen = FORMATS[selection.format]
        return has_titles(selection) and chosen.titles_read(selection) > chosen.quick_titles

    def parameters(self, params: SelectionParams) -> dict[str, Any]:
        selection = Selection.from_params(params)
        names = [package.name for package in selection.package_rows()] if selection.packages else ["All"]
        shown = {
            "Format": FORMATS[selection.format].label,
            "Contents": describe_contents(
                selection.format, as_supplied=selection.as_supplied, proxied=selection.proxied
            ),
            "Packages": "; ".join(names),
            "Title": selection.subject if selection.holding else "",
            "Title search": TitleSearch(selection.search).describe(),
            "Package fields": _headings(selection.package_fields, PACKAGE_FIELDS),
            "Title fields": _headings(selection.title_fields, TITLE_FIELDS),
        }
        return {label: value for label, value in shown.items() if value}

    def run(self, run: Run[SelectionParams]) -> None:
        if run.checkpoint.get("finished"):
            return
        selection = Selection.from_params(run.params)
        if run.job.schedule_id:
            _check_nothing_is_gone(selection)
        done = titles = packages = problems = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            run.progress(done=min(done, total))

        written: list[tuple[Path, str, int | None]] = []
        with snapshot():
            total = count_rows(selection)
            run.progress(done=0, total=total, stage="Writing")
            for number, (name, tables) in enumerate(planned_files(run.job).items()):
                path = run.folder / f"file-{number}"
                with path.open("w+b", buffering=1024**2) as out:
                    sink = Sink(out, run.folder, advance)
                    FORMATS[selection.format].write(tables, sink)
                titles += sink.titles
                packages += sink.packages
                problems += sink.problems
                written.append((path, name, sink.titles if tables[-1].has_titles else sink.packages))
                written += [(side, Path(name).stem + ending, None) for ending, side in sink.side_files.items()]

        run.progress(stage="Storing")
        for path, name, rows in written:
            run.store(path, name, rows)
        with run.step() as step:
            step.count(exported=titles or (0 if selection.title_fields else packages))
            step.result.update({"problems": problems} if problems else {})
            step.checkpoint["finished"] = True

    def summary(self, job: Job) -> dict[str, int]:
        return {"problems": job.result["problems"]} if "problems" in job.result else {}
