"""An 880 gives another field in another script. Each names the other in its $6."""

from catalog.marc.record import Field, Record, first_value

ALTERNATE_SCRIPT = "880"


def routed_tag(content: str) -> str:
    """The tag of the field that an 880 gives in another script."""
    return (first_value(content, "6") or "")[:3]


def partner_of(record: Record, field: Field) -> int | None:
    """The position of the 880 that has the field in another script."""
    if link := first_value(field[1], "6"):
        wanted = field[0] + link[3:].partition("/")[0].strip()
        for position, (tag, content) in enumerate(record.fields):
            if tag == ALTERNATE_SCRIPT and (first_value(content, "6") or "").partition("/")[0].strip() == wanted:
                return position
    return None
