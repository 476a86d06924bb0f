"""A job profile: the frozen copy of a match and an action profile that an import runs with.

spec = JobSpec.model_validate(job.params["profile"])
job.params["profile"] == spec.model_dump(mode="json")
"""

from typing import Self

from pydantic import model_validator

from catalog.edits.patterns import Name, Spec, Text
from imports.profiles.actions import ActionSpec
from imports.profiles.matches import Comparison, Criterion, MatchSpec, Source

__all__ = ["ActionSpec", "Comparison", "Criterion", "JobSpec", "MatchSpec", "Pairing", "Source"]


class JobSpec(Spec):
    name: str
    description: Text = ""
    match: MatchSpec
    action: ActionSpec
    record_set: Text = ""
    complete: bool = False


class Pairing(Spec):
    """A job profile as it is saved. It names its two profiles, so that it follows their edits."""

    name: Name
    description: Text = ""
    match: Name
    action: Name
    # The set that its imports load into, unless one names another.
    record_set: Text = ""
    # Whether each file has the whole of that set, unless an import says that its own is partial.
    complete: bool = False

    @property
    def summary(self) -> str:
        loads = "Each file is the whole of" if self.complete else "It loads into"
        return self.description + (f" {loads} the record set “{self.record_set}”." if self.record_set else "")

    @model_validator(mode="after")
    def _has_a_set_to_complete(self) -> Self:
        if self.complete and not self.record_set:
            raise ValueError("Name the record set of which its files are complete.")
        return self
