import time
from collections import Counter
from contextlib import closing
from typing import Any, NoReturn, TypedDict

from django.db import transaction
from django.db.models import Max, Min, Q
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import Role, User
from common.errors import InputError
from common.text import storable
from imports.sources import choosing, contents, fetching, harvesting, loads, overview
from imports.sources.models import OPEN, Arrival, Source, State
from jobs import dispatch
from jobs.kinds import JobKind, register
from jobs.models import IS_ROUTINE, UNFINISHED, Job, Part, Status
from jobs.run import JobError, Postpone, Run
from jobs.submit import cancel, submit
from transfers import PassingError

# Seconds before each further try.
PAUSES, PAUSES_BY_HAND = (30, 120, 480, 1800, 3600), (1, 2, 4)
LARGE_BYTES = 20 * 2**20
FILES_SHOWN = 200


class SourceParams(TypedDict):
    source: int


def named(name: str) -> Source:
    if found := Source.objects.filter(name__iexact=name.strip()).first():
        return found
    raise InputError(f"There is no source named “{name}”.")


def _wait_for(run: Run[SourceParams], job: Job) -> NoReturn:
    run.progress(0, 0, f"Waiting for job {job.pk}: {job.description}")
    raise Postpone(min(max((time.time() - job.created_at.timestamp()) / 4, 0.3), 30))


class SourceJob(JobKind[SourceParams]):
    role = Role.CATALOGUER
    detail_template = "sources/job.html"

    def is_large(self, params: SourceParams) -> bool:
        """Judged by the largest file that the source has sent so far."""
        source = loads.source_of(params["source"])
        largest = source.arrivals.aggregate(size=Max("size"))["size"]
        return source.kind != Source.Kind.TITLE_LIST if largest is None else bool(largest > LARGE_BYTES)

    def parameters(self, params: SourceParams) -> dict[str, Any]:
        return {}

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {"source": Source.objects.filter(pk=job.params["source"]).first()}

    def _note_host_key(self, run: Run[SourceParams], source: Source, known: str) -> None:
        if source.server.host_key != known:
            with run.step() as step:
                step.result["new_host_key"] = source.server.fingerprint


@register
class FetchSource(SourceJob):
    """Fetches what is new, then waits until its loads have ended, or one is held or has failed."""

    name = "fetch_source"
    label = "Fetch from a source"
    outcomes = ("loaded", "unchanged", "held", "failed")
    error_outcomes = ("held", "failed")
    outcome_labels = {"total": "Files"}

    @classmethod
    @transaction.atomic
    def start(cls, source: Source, user: User | None, *, unwatched: bool = False) -> Job:
        """Returns any fetch that is under way, but a fetch by hand replaces a scheduled one that waits to retry."""
        source = loads.lock(source.pk)
        if job := source.schedule.jobs.filter(status__in=UNFINISHED, ending="").order_by("pk").last():
            if unwatched or not (job.by_scheduler and job.parts.filter(state=Part.State.PENDING).exists()):
                return job
            cancel(job)
        return submit(cls, SourceParams(source=source.pk), user, schedule=source.schedule, by_scheduler=unwatched)

    def describe(self, params: SourceParams) -> str:
        return f"Fetch from {loads.source_of(params['source'])}"

    def exclusive_key(self, params: SourceParams) -> str:
        return f"source {params['source']}"

    def run(self, run: Run[SourceParams]) -> None:
        source = loads.source_of(run.params["source"])
        if "first_arrival" not in run.checkpoint:
            ids = source.arrivals.aggregate(open=Min("pk", filter=Q(state__in=OPEN)), last=Max("pk", default=0))
            with run.step() as step:
                step.checkpoint["first_arrival"] = ids["open"] or ids["last"] + 1
        if "fetched" not in run.checkpoint:
            self._fetch(run, source)
        if not run.checkpoint.get("is_counted"):
            head = loads.advance(source.pk)
            if head and head.job and head.state == State.LOADING and not _is_behind_a_hold(head.job):
                _wait_for(run, head.job)
            self._count(run, source, head)
        if problem := run.checkpoint["fetched"]["problem"]:
            raise JobError(problem)
        if source.remove_loaded:
            fetching.remove_loaded(source)

    def _fetch(self, run: Run[SourceParams], source: Source) -> None:
        fetch, known_key, problem = fetching.Fetch(run, source), source.server.host_key, ""
        run.progress(stage="Looking for new files")
        try:
            fetch.carry_out()
        except InputError as error:
            if isinstance(error, PassingError):
                self._try_again_later(run, error)
            problem = storable(str(error))
        finally:
            self._note_host_key(run, source, known_key)
        with run.step() as step:
            failed = int(bool(problem and fetch.current))
            step.checkpoint["fetched"] = {"problem": problem, "unchanged": fetch.unchanged, "failed": failed}
            step.result["still_written"] = fetch.still_written
            now, row = timezone.now(), Source.objects.filter(pk=source.pk)
            row.update(checked_at=now, problem=problem, **({} if problem else {"reached_at": now}))
            row.filter(silent_at=None).update(silent_at=now + fetching.DEFAULT_SILENCE)

    def _try_again_later(self, run: Run[SourceParams], error: PassingError) -> None:
        """Postpones the job, or returns once the tries are used up."""
        pauses, faults = PAUSES if run.job.by_scheduler else PAUSES_BY_HAND, run.checkpoint.get("faults", 0)
        if faults < len(pauses) and error.retry_after <= PAUSES[-1]:
            with run.step() as step:
                step.checkpoint["faults"] = faults + 1
            seconds = max(pauses[faults], error.retry_after)
            run.progress(stage=f"{error} Trying again in {seconds:g} s")
            raise Postpone(seconds)

    def _count(self, run: Run[SourceParams], source: Source, head: Arrival | None) -> None:
        fetched = run.checkpoint["fetched"]
        arrivals = source.arrivals.filter(pk__gte=run.checkpoint["first_arrival"]).order_by("pk")
        states = Counter(arrivals.values_list("state", flat=True))
        with run.step() as step:
            step.count(
                loaded=states[State.LOADED],
                unchanged=fetched["unchanged"],
                held=states[State.HELD] + states[State.WAITING] + states[State.LOADING],
                failed=states[State.FAILED] + fetched["failed"],
            )
            step.result["arrivals"] = [*arrivals.values_list("pk", flat=True)[:FILES_SHOWN]]
            if head:
                step.result["blocked"] = f"{head}: {head.problem or 'It waits behind a job that is held.'}"
                step.result["blocked_job"] = head.job_id
            step.result[IS_ROUTINE] = run.job.by_scheduler and not (
                fetched["problem"] or run.job.result.get("new_host_key") or states.keys() - {State.UNCHANGED}
            )
            step.checkpoint["is_counted"] = True

    def clean_up(self, job: Job) -> None:
        if job.status == Status.FAILED:
            Source.objects.filter(pk=job.params["source"]).update(problem=job.error, checked_at=timezone.now())

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        arrivals = Arrival.objects.filter(pk__in=job.result.get("arrivals", ())).select_related("job").order_by("pk")
        return super().detail_context(job, request) | {"arrivals": arrivals}


def _is_behind_a_hold(job: Job) -> bool:
    awaited = dispatch.awaited_by(job)
    return bool(awaited and awaited.status == Status.WAITING)


@register
class TrySource(SourceJob):
    """Lists what a fetch would take, and makes a dry run of the first file."""

    name = "test_source"
    label = "Test of a source"
    outcomes = ("new", "unchanged")
    outcome_labels = {"total": "Files", "new": "Would be fetched", "unchanged": "Fetched already"}

    def describe(self, params: SourceParams) -> str:
        return f"Test of {loads.source_of(params['source'])}"

    def run(self, run: Run[SourceParams]) -> None:
        source = loads.source_of(run.params["source"])
        if "dry_run" not in run.checkpoint:
            known_key = source.server.host_key
            try:
                self._look(run, source)
            finally:
                self._note_host_key(run, source, known_key)
        if dry_run := Job.objects.filter(pk=run.checkpoint["dry_run"]).first():
            if dry_run.is_active and not _is_behind_a_hold(dry_run):
                _wait_for(run, dry_run)
            if dry_run.error:
                raise JobError(f"The dry run failed. {dry_run.error}")
            with run.step() as step:
                step.result["would"] = overview.in_words(dry_run.kind, dry_run.counts, dry_run.result)

    def _look(self, run: Run[SourceParams], source: Source) -> None:
        run.progress(stage="Listing the files")
        files: list[dict[str, Any]] = []
        first, unchanged, seen = None, 0, choosing.Seen(source)
        if source.kind == Source.Kind.OAI:
            downloads = harvesting.harvest(run, source, most=1).downloads
            first = next(iter(downloads), None)
            files = [{"name": each.name, "size": each.path.stat().st_size, "profile": ""} for each in downloads]
        else:
            with closing(choosing.listings(source)) as listings:
                for remote, listed in listings:
                    outdated = seen.outdated(listed)
                    for file in listed:
                        if seen.find(file) or file in outdated:
                            unchanged += 1
                            continue
                        first = first or contents.download(run, remote, file)
                        profile = source.profile_for(file.name)
                        files.append({"name": storable(file.name), "size": file.size, "profile": profile})
        upload = first.store(run.job.created_by) if first else None
        with run.step() as step:
            step.checkpoint["dry_run"] = None
            if first and upload:
                upload.save()
                arrival = Arrival(name=first.name, upload=upload, is_harvested_deletes=first.is_harvested_deletes)
                step.checkpoint["dry_run"] = loads.submit(source, arrival, dry_run=True, by=run.job.created_by).pk
            step.count(new=len(files), unchanged=unchanged)
            step.result.update(listed=files[:FILES_SHOWN], dry_run=step.checkpoint["dry_run"])


def fetch_all() -> list[Job]:
    """Check each source that is not paused, as its schedule would."""
    sources = Source.objects.filter(schedule__paused=False).select_related("schedule__owner")
    return [FetchSource.start(source, source.schedule.owner, unwatched=True) for source in sources]
