from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from accounts.models import Role
from changes import service
from changes.delivery import Delivery
from changes.models import Stream
from common.errors import InputError
from common.text import file_name_words
from exports.eholdings.jobs import describe_contents
from exports.feeds import restores
from exports.feeds.destinations import outbox, packing
from exports.feeds.destinations.models import Destination
from exports.feeds.items import Holdings
from exports.feeds.writing import ChangesParams, followed, formats_for, write_changes
from jobs.kinds import JobKind, register
from jobs.models import Job, JobFile
from jobs.run import JobError, Postpone, Run

SMALL_JOB_ITEMS = 20_000


@register
class ExportChanges(JobKind[ChangesParams]):
    name = "export_changes"
    label = "Changes"
    role = Role.LIBRARIAN
    outcomes = ("new", "modified", "deleted")
    is_export = True
    detail_template = "feeds/job.html"
    after_expiry = "To get these changes again, reset the stream, which sends everything."

    def describe(self, params: ChangesParams) -> str:
        return f"{'Peek at changes' if params['peek'] else 'Changes'} for {_stream(params)}"

    def parameters(self, params: ChangesParams) -> dict[str, Any]:
        stream = _find_stream(params)
        options = {"as_supplied": params.get("as_supplied", False), "proxied": params.get("proxied", False)}
        contents = stream and stream.items == Holdings.name and describe_contents(params["format"], **options)
        return {
            "Stream": stream or "Deleted",
            "Format": stream and formats_for(stream.items)[params["format"]],
            **({"Contents": contents} if contents else {}),
            "Only look": "Yes" if params["peek"] else "No",
        }

    def is_large(self, params: ChangesParams) -> bool:
        try:
            return not service.compares_at_most(followed(_stream(params), params), SMALL_JOB_ITEMS)
        except InputError:
            return False  # The job fails at once, and says why.

    def exclusive_key(self, params: ChangesParams) -> str:
        return f"stream {params['stream']}"

    def run(self, run: Run[ChangesParams]) -> None:
        if run.checkpoint.get("delivered"):
            return
        stream = _stream(run.params)
        with run.step() as step:
            run.job.files.all().delete()  # A killed attempt consumed nothing, so its files must not be offered.
            destination = _locked_destination(run)
            if destination and (earlier := outbox.blocking(destination)):
                outbox.owe_a_run(destination)
                description = f"Changes for {stream} wait for delivery {earlier.number}"
                Job.objects.filter(pk=run.job.pk).update(description=description)
                step.result["waits_for"] = earlier.number
                step.irreversible = step.checkpoint["delivered"] = True
                return
        run.progress(stage="Finding the changes")
        with Delivery(followed(stream, run.params)) as delivery:
            problems = repeated = 0
            if total := sum(delivery.counts.values()):
                repeated = outbox.repeat_doubtful(destination, delivery) if destination else 0
                run.progress(0, total + repeated, "Writing")
                moment = timezone.localtime(run.job.started_at)
                # The job's number keeps one delivery from replacing another in a consumer's folder.
                stem = f"{moment:%Y_%m_%d_%H_%M_%S}_{file_name_words(stream.name)}_changes_{run.job.pk}"
                problems = write_changes(run, stream.items, stem)
            with run.step() as step:
                if not total:
                    Job.objects.filter(pk=run.job.pk).update(description=f"No changes for {stream}")
                if destination := _locked_destination(run):
                    if outbox.blocking(destination) or _progress_of(stream) != _progress_of(_stream(run.params)):
                        raise Postpone(0)  # The consumer has moved on meanwhile, so the file is out of date.
                    outbox.add_changes(destination, run.job, delivery)
                elif total and not run.params["peek"]:
                    delivery.consume()
                    packing.data_files(run.job).update(kept_until=JobFile.Until.DOWNLOADED)
                step.count(**{change_type.lower(): count for change_type, count in delivery.counts.items()})
                step.result.update({"problems": problems} if problems else {})
                step.result.update({"repeated": repeated} if repeated else {})
                step.irreversible = step.checkpoint["delivered"] = True

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {"stream": _find_stream(job.params), "is_ahead": restores.is_ahead(job.params["stream"])}


def _locked_destination(run: Run[ChangesParams]) -> Destination | None:
    """Where this run's changes go, unless it only looks or they stay in the Export manager."""
    stream_id = run.params["stream"]
    if run.params["peek"] or not (destination := outbox.of_stream(stream_id)):
        return None
    outbox.check_may_consume(stream_id, run.job.schedule_id)
    restores.check_in_step(stream_id)
    return outbox.lock(destination.pk)


def _progress_of(stream: Stream) -> tuple[object, ...]:
    return stream.consumed_at, stream.cleared_collection


def _find_stream(params: ChangesParams) -> Stream | None:
    return Stream.objects.filter(pk=params["stream"]).first()


def _stream(params: ChangesParams) -> Stream:
    stream = _find_stream(params)
    if stream is None:
        raise JobError("The stream has been deleted.")
    return stream
