"""An export that runs again follows its profile, so that a field which is now left out does not go on leaking."""

from collections.abc import Callable, Mapping
from typing import Any

from catalog.edits.rules import compiled, rules_from
from catalog.marc import stored
from catalog.marc.errors import RecordError
from exports.marc.dropping import dropper, parse_tags
from exports.marc.models import ExportProfile
from exports.marc.params import ExportParams, ProfileParams
from jobs.run import JobError


def rules_of(profile: ExportProfile) -> ProfileParams:
    return {
        "profile": profile.name,
        "profile_id": profile.pk,
        "dropped_tags": parse_tags(profile.dropped_tags),
        "drop_identifiers": profile.drop_identifiers,
        "rules": profile.rules,
    }


def with_current_rules(params: ExportParams) -> ExportParams:
    if not params["profile"]:
        return params
    # Exports saved by earlier releases have only the name.
    wanted = {"pk": params["profile_id"]} if "profile_id" in params else {"name__iexact": params["profile"]}
    if (profile := ExportProfile.objects.filter(**wanted).first()) is None:
        raise JobError(f"The export profile “{params['profile']}” is gone. Set this export up again.")
    return {**params, **rules_of(profile)}


def rewriter(rules: Mapping[str, Any]) -> Callable[[bytes], bytes] | None:
    """What a profile's `ProfileParams` do to stored bytes; None if nothing."""
    drop = dropper(rules.get("dropped_tags", []), identifiers=rules.get("drop_identifiers", False))
    if not rules.get("rules"):
        return drop
    apply = compiled(rules_from(rules["rules"]))

    def rewrite(data: bytes) -> bytes:
        record = stored.decode(data)
        try:
            data = data if (edited := apply(record)) is record else stored.encode(edited)
        except RecordError as error:
            # Sent as it is, the record might show what the rules are there to remove.
            name = next(iter(record.values("245", "a")), record.first("001") or "a record")
            raise JobError(f"The profile's rules cannot be applied to “{name}”. {error}") from None
        return drop(data) if drop else data

    return rewrite
