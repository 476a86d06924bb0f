"""What a kind of job does. Each app registers its kinds in its own jobs.py.

A kind names the type of its parameters, as in `class Count(JobKind[CountParams])` for a TypedDict. mypy then checks
their uses, and `submit` their values.
"""

from typing import Any, Generic, TypeVar, get_args, is_typeddict

import msgspec
from django.http import HttpRequest

from common.errors import InputError
from common.text import words
from jobs import declarations
from jobs.models import Job
from jobs.run import P, Params, Run

__all__ = ["JobKind", "Params", "get", "of", "register", "registry"]


class JobKind(declarations.Declaration, Generic[P]):
    def check(self, params: P) -> None:
        """Raise unless the parameters have the declared type."""
        bases = [base for each in type(self).__mro__ for base in getattr(each, "__orig_bases__", ())]
        if declared := next(filter(is_typeddict, (given for base in bases for given in get_args(base))), None):
            msgspec.convert(params, declared)

    def describe(self, params: P) -> str:
        raise NotImplementedError

    def run(self, run: Run[P]) -> None:
        """Do the work. Called again after a kill, a pause, a decision or its parts, so resume from run.checkpoint."""
        raise NotImplementedError

    def run_part(self, run: Run[P]) -> None:
        """Do one of the parts that run() added, described by run.args."""
        raise NotImplementedError

    def clean_up(self, job: Job) -> None:
        """Remove working data. Called as the job ends, with its final status, and perhaps more than once."""

    def expire(self, job: Job) -> None:
        """Drop what is not kept for good, from tables or `job.result`. Called once, when its files would expire."""

    def is_large(self, params: P) -> bool:
        """Whether it may take more than a few seconds. Some workers are kept for jobs that don't."""
        return True

    def exclusive_key(self, params: P) -> str:
        """Jobs with the same key run one at a time, in order."""
        return ""

    def parameters(self, params: P) -> dict[str, Any]:
        """The parameters as the job's page shows them, by label."""
        return {words(name): value for name, value in params.items()}

    def summary(self, job: Job) -> dict[str, int]:
        """Numbers that a command reports beside the counts of rows."""
        return {}

    def params_again(self, job: Job) -> Params:
        """The parameters for Run again."""
        return dict(job.params)

    def caution_before_again(self, job: Job) -> str:
        """What the user must confirm before Run again, if anything."""
        return ""

    def can_resume(self, job: Job) -> bool:
        """Whether Run again takes up this failed or cancelled job from its checkpoint, and does not start another."""
        return False

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {}


class UnknownKind(JobKind[P], declarations.Unknown):
    """Its job fails once."""

    message = "This release of kbapp does not know that kind of job. Every host must run the same release."

    def describe(self, params: P) -> str:
        raise InputError(self.message)

    def run(self, run: Run[P]) -> None:
        raise InputError(self.message)

    run_part = run


registry: dict[str, JobKind[Any]] = {}

Kind = TypeVar("Kind", bound=type[JobKind[Any]])


def register(kind: Kind) -> Kind:
    registry[kind.name] = declarations.declared[kind.name] = kind()
    return kind


def get(name: str) -> JobKind[Any]:
    return registry.get(name) or UnknownKind()


def of(job: Job) -> JobKind[Any]:
    return get(job.kind)
