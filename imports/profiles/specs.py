"""A job profile: the frozen copy of a match and an action profile that an import runs with.

spec = JobSpec.model_validate(job.params["profile"])
job.params["profile"] == spec.model_dump(mode="json")
"""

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


class Pairing(Spec):
    """A job profile as it is saved. It names its two profiles, so that it follows their edits."""

    name: Name
    description: Text = ""
    match: Name
    action: Name
    # The set that its imports load into, unless one names another.
    record_set: Text = ""
