from typing import Any, TypedDict

from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import Role
from common.errors import InputError
from exports.feeds import restores
from exports.feeds.destinations import outbox, packing
from exports.feeds.destinations.models import Delivery, Destination, State
from jobs import storage
from jobs.kinds import JobKind, register
from jobs.models import Job, JobFile, Status
from jobs.run import JobError, Postpone, Run
from transfers import PassingError, Remote
from transfers.servers import connecting

# Seconds before each further try by the same job. After those, the scheduler starts another.
PAUSES = (1, 2, 4)
LARGE_BYTES = 20 * 2**20


class DeliverParams(TypedDict):
    destination: int
    # A run to wait for, and to fail with.
    after: int | None


def _destination(params: DeliverParams) -> Destination:
    if found := Destination.objects.select_related("schedule", "server").filter(pk=params["destination"]).first():
        return found
    raise InputError("The destination has been removed.")


@register
class Deliver(JobKind[DeliverParams]):
    """Sends a destination's waiting deliveries in order. A kill between a transfer and its record repeats the file."""

    name = outbox.SENDING
    label = "Delivery"
    role = Role.LIBRARIAN
    outcomes = ("sent",)
    has_own_notice = True
    detail_template = "destinations/job.html"

    def describe(self, params: DeliverParams) -> str:
        return f"Delivery of {_destination(params)}"

    def parameters(self, params: DeliverParams) -> dict[str, Any]:
        return {}

    def params_again(self, job: Job) -> dict[str, Any]:
        return {**job.params, "after": None}

    def is_large(self, params: DeliverParams) -> bool:
        """A server that has failed may be silent for minutes, which the workers for small jobs cannot spare."""
        destination = _destination(params)
        large = JobFile.objects.filter(job__delivery__in=outbox.open_deliveries(destination), size__gt=LARGE_BYTES)
        return bool(params["after"] or destination.failure) or large.exists()

    def exclusive_key(self, params: DeliverParams) -> str:
        return f"destination {params['destination']}"

    def run(self, run: Run[DeliverParams]) -> None:
        try:
            while delivery := self._next(run):
                self._send(run, delivery)
        except PassingError as error:
            if (faults := run.checkpoint.get("faults", 0)) == len(PAUSES):
                raise
            with run.step() as step:
                step.checkpoint["faults"] = faults + 1
            run.progress(stage=f"{error} Trying again")
            raise Postpone(PAUSES[faults]) from None

    def _next(self, run: Run[DeliverParams]) -> Delivery | None:
        with run.step():
            destination = outbox.lock(run.params["destination"])
            # The runs are read first: one that has ended has added its delivery.
            runs = [*destination.schedule.jobs.filter(pk__gte=run.params["after"])] if run.params["after"] else []
            delivery = destination.deliveries.filter(state=State.WAITING).select_related("export").first()
            active = next((job for job in runs if job.is_active), None)
            if delivery:
                destination.job = run.job
                if not destination.is_pulled:
                    destination.deliveries.filter(pk=delivery.pk, begun_at=None).update(begun_at=timezone.now())
            elif not active:
                outbox.note_success(destination)
                destination.job = None
            destination.save(update_fields=["job"])
        if delivery:
            return delivery
        if active:
            run.progress(0, 0, f"Waiting for job {active.pk}: {active.description}")
            raise Postpone(min(max((timezone.now() - active.created_at).total_seconds() / 4, 0.3), 10))
        if stopped := next((job for job in runs if job.status in (Status.FAILED, Status.CANCELLED)), None):
            raise JobError(f"{stopped} made no file. {stopped.error or 'It was cancelled.'}")
        return None

    def _send(self, run: Run[DeliverParams], delivery: Delivery) -> None:
        destination, files = delivery.destination, packing.pack(delivery)
        names = [file.name for file in files]
        restores.check_in_step(delivery.stream_id)
        if server := destination.server:
            known_key = server.host_key
            with connecting.connect(server, destination.url, settings.DESTINATION_FOLDERS) as remote:
                if server.host_key != known_key:
                    with run.step() as step:
                        step.result["new_host_key"] = server.fingerprint
                for file in files:
                    _put(run, remote, file)
        else:
            _mail(delivery, names[0])
        with run.step() as step:
            now = outbox.lock(destination.pk)
            if (now.url, now.recipients, now.salt) != (destination.url, destination.recipients, destination.salt):
                return  # It was changed meanwhile, and the file must go to the new place.
            if server:
                outbox.arrive(now, delivery, names)
            else:
                now.deliveries.filter(pk=delivery.pk, state=State.WAITING).update(state=State.OFFERED)
                outbox.keep_needed_files(now)
            step.count(sent=1)
            step.result["names"] = [*run.job.result.get("names", ()), *names]
            step.checkpoint["faults"] = 0

    def clean_up(self, job: Job) -> None:
        if not job.is_completed:
            outbox.note_stop(job)

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {"destination": Destination.objects.filter(pk=job.params["destination"]).first()}


def _put(run: Run[DeliverParams], remote: Remote, file: packing.Packed) -> None:
    if file.compression:
        run.progress(0, 0, f"Compressing {file.name}")
        with (path := run.folder / "packed").open("wb") as out:
            for chunk in file.chunks():
                out.write(chunk)
                run.progress()
    else:
        path = storage.backend().local_path(file.members[file.name].key, run.folder)
    run.progress(0, path.stat().st_size, f"Sending {file.name}")
    remote.put(path, file.name, run.progress)


def _mail(delivery: Delivery, name: str) -> None:
    destination, export = delivery.destination, delivery.export
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in export.outcomes.items() if count)
    order = "It has every change since the last file that was downloaded. " if delivery.is_of_changes else ""
    body = (
        f"{name} is ready{counts and ': '}{counts}.\n\n{delivery.link}\n\n"
        f"{order}Anyone who has this link can download the file.\n"
    )
    try:
        send_mail(
            f"{' '.join(str(destination).split())}: delivery {delivery.number}", body, None, destination.recipients
        )
    except OSError as error:
        raise PassingError(f"The mail server did not take the link: {error}") from None
