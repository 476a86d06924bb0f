"""What a kind of job says about itself, which is all that a `Job` row needs. `jobs.kinds` adds what it does."""

from typing import ClassVar

from accounts.models import Role


class Declaration:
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
    # The home page has a notice of its own for as long as the trouble lasts, so it does not list the job.
    has_own_notice: ClassVar[bool] = False
    # What to do about expired files, where running the job again would not bring them back.
    after_expiry: ClassVar[str] = ""
    # A worker that ends a part goes straight on to the job's next, which saves a new process and database session.
    parts_share_a_process: ClassVar[bool] = False

    # Jobs of the kinds that name one queue run one at a time, in the order submitted. See `dispatch.ahead_of`.
    write_queue: ClassVar[str] = ""


class Unknown(Declaration):
    """Stands in for a kind that another release submitted, so that its job can still be listed."""

    label = "Unknown"


declared: dict[str, Declaration] = {}


def get(name: str) -> Declaration:
    return declared.get(name) or Unknown()
