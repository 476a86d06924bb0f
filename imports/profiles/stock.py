"""The profiles that every library has. They can be copied, but not edited."""

from catalog.keys import AGENCY_AND_NUMBER
from imports.profiles.matches import BARE_NUMBER
from imports.profiles.specs import ActionSpec, Criterion, JobSpec, MatchSpec, Source

DEFAULT = "create-or-update"

_LCCN = Source(tag="010", code="a")
_OWN, _BARE = Source(tag=AGENCY_AND_NUMBER), Source(tag=BARE_NUMBER)
_CURRENT, _FORMER = Source(tag="035", code="a"), Source(tag="035", code="z")
_SOURCE_UUID = Criterion.on(Source(tag="999", ind1="f", ind2="f", code="s"), check_title=False)
_UUID = Criterion.on(Source(tag="999", ind1="f", ind2="f", code="i"), check_title=False)

IDENTIFIERS = MatchSpec(
    name="Standard identifiers",
    description="Control numbers and system numbers, checked against the record. Never an ISBN or a heading.",
    criteria=(
        _SOURCE_UUID,
        _UUID,
        Criterion.on(_LCCN, normaliser="lccn", record_type="authority"),
        Criterion.on(Source(tag="010", code="z"), _LCCN, normaliser="lccn", record_type="authority"),
        # A supplier's own number comes first, since several records may share any other.
        Criterion.on(_OWN),
        Criterion.on(_BARE),
        Criterion.on(_OWN, _CURRENT, "system_number", "bib"),
        Criterion.on(_BARE, _CURRENT, "system_number", "bib"),
        Criterion.on(_CURRENT, normaliser="oclc"),
        Criterion.on(_CURRENT, normaliser="system_number"),
        Criterion.on(_FORMER, _CURRENT, "system_number"),
        Criterion.on(_CURRENT, _FORMER, "oclc", "bib"),
    ),
)
NO_MATCHING = MatchSpec(name="No matching", description="Every record is new.", identical=False)
STOCK_MATCHES = (
    IDENTIFIERS,
    MatchSpec(
        name="Our own UUIDs (999 ff)",
        description="For records that were exported from here and edited.",
        criteria=(_SOURCE_UUID, _UUID),
    ),
    MatchSpec(
        name="LCCN (010 $a)",
        description="For records from the Library of Congress.",
        criteria=(Criterion.on(_LCCN, normaliser="lccn"),),
    ),
    MatchSpec(
        name="Control number (001)",
        description="Safe only when every record comes from one supplier.",
        criteria=(Criterion.on(Source(tag="001")),),
    ),
    NO_MATCHING,
)

CREATE_OR_UPDATE = ActionSpec(
    name="Update, or else create",
    description="Applies the supplier’s changes, and keeps local edits and other suppliers’ links.",
)
UPDATE_ONLY = ActionSpec(
    name="Update, or else skip", description="Updates in the same way, and adds no record.", on_no_match="skip"
)
CREATE_ONLY = ActionSpec(name="Create only new records", description="Leaves matched records alone.", on_match="skip")
STOCK_ACTIONS = (
    CREATE_OR_UPDATE,
    UPDATE_ONLY,
    CREATE_ONLY,
    ActionSpec(
        name="Delete matched records",
        description="For a supplier's file of withdrawals.",
        on_match="delete",
        on_no_match="skip",
    ),
)

STOCK = {
    spec.name: spec
    for spec in (
        JobSpec(
            name=DEFAULT,
            description="Updates the records that you have and adds the others.",
            match=IDENTIFIERS,
            action=CREATE_OR_UPDATE,
        ),
        JobSpec(
            name="update-only",
            description="Updates the records that you have and adds nothing.",
            match=IDENTIFIERS,
            action=UPDATE_ONLY,
        ),
        JobSpec(
            name="create-all",
            description="Adds every record, even one that you already have.",
            match=NO_MATCHING,
            action=CREATE_ONLY,
        ),
    )
}
