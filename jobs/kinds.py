"""What a kind of job declares. Each app registers its kinds in its own jobs.py."""

from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from django.http import HttpRequest

from accounts.models import Role
from common.errors import InputError
from common.text import words

if TYPE_CHECKING:
    from jobs.models import Job
    from jobs.run import Run

Params = dict[str, Any]


class JobKind:
    name: ClassVar[str]
    label: ClassVar[str]
    # Who may start it, cancel it and run it again.
    role: ClassVar[Role] = Role.ADMIN
    # Every input row ends as one of these. Any count among error_outcomes means "completed with errors".
    outcomes: ClassVar[tuple[str, ...]] = ()
    error_outcomes: ClassVar[tuple[str, ...]] = ()
    # What the job's page calls an outcome, or "total", where its name would not do.
    outcome_labels: ClassVar[dict[str, str]] = {}
    # Exports can be saved and scheduled.
    is_export: ClassVar[bool] = False
    # A panel for the job's page, rendered with detail_context().
    detail_template: ClassVar[str] = ""
    # Otherwise a failed or cancelled job's files are removed, so that nobody takes some of them for all.
    keeps_files_when_stopped: ClassVar[bool] = False
    # A worker that ends a part goes straight on to the job's next, which saves a new process and database session.
    parts_share_a_process: ClassVar[bool] = False

    def describe(self, params: Params) -> str:
        raise NotImplementedError

    def run(self, run: "Run") -> None:
        """Do the work. Called again after a kill, a pause, a decision or its parts, so resume from run.checkpoint."""
        raise NotImplementedError

    def run_part(self, run: "Run") -> None:
        """Do one of the parts that run() added, described by run.args."""
        raise NotImplementedError

    def clean_up(self, job: "Job") -> None:
        """Remove working data. Called as the job ends, with its final status, and perhaps more than once."""

    def is_large(self, params: Params) -> bool:
        """Whether it may take more than a few seconds. Some workers are kept for jobs that don't."""
        return True

    def exclusive_key(self, params: Params) -> str:
        """Jobs with the same key run one at a time, in order."""
        return ""

    def parameters(self, params: Params) -> dict[str, Any]:
        """The parameters as the job's page shows them, by label."""
        return {words(name): value for name, value in params.items()}

    def summary(self, job: "Job") -> dict[str, int]:
        """Numbers that a command reports beside the counts of rows."""
        return {}

    def params_again(self, job: "Job") -> Params:
        """The parameters for Run again."""
        return dict(job.params)

    def caution_before_again(self, job: "Job") -> str:
        """What the user must confirm before Run again, if anything."""
        return ""

    def detail_context(self, job: "Job", request: HttpRequest) -> dict[str, Any]:
        return {}


class UnknownKind(JobKind):
    """Stands in for a kind that another release submitted, so that its job fails once and can still be listed."""

    label = "Unknown"
    message = "This release of kbapp does not know that kind of job. Every host must run the same release."

    def describe(self, params: Params) -> str:
        raise InputError(self.message)

    def run(self, run: "Run") -> None:
        raise InputError(self.message)

    run_part = run


registry: dict[str, JobKind] = {}

Kind = TypeVar("Kind", bound=type[JobKind])


def register(kind: Kind) -> Kind:
    registry[kind.name] = kind()
    return kind


def get(name: str) -> JobKind:
    return registry.get(name) or UnknownKind()
