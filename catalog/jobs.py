from catalog.indexes import ensure_index
from catalog.keys import RECORD_TYPES, KeySpec
from jobs.kinds import JobKind, Params, register
from jobs.run import Run


@register
class BuildMatchKeys(JobKind):
    """Its params are a `record_type` and a `spec`, which is a `KeySpec` as a dictionary."""

    name = "build_match_keys"
    label = "Match index"

    def describe(self, params: Params) -> str:
        return f"Index {KeySpec(**params['spec'])} of {RECORD_TYPES[params['record_type']].lower()} records"

    def run(self, run: Run) -> None:
        ensure_index(run.params["record_type"], KeySpec(**run.params["spec"]), run.progress)
