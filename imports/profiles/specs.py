"""A job profile: the frozen copy of a match and an action profile that an import runs with.

    spec = JobSpec.model_validate(job.params["profile"])
    job.params["profile"] == spec.model_dump(mode="json")
"""

from pydantic import Field

from imports.profiles.actions import ActionSpec
from imports.profiles.matches import Comparison, Criterion, MatchSpec, Source
from imports.profiles.patterns import Spec, Text

__all__ = ["ActionSpec", "Comparison", "Criterion", "JobSpec", "MatchSpec", "Source"]


class JobSpec(Spec):
    name: Text = Field(min_length=1)
    description: Text = ""
    match: MatchSpec
    action: ActionSpec
