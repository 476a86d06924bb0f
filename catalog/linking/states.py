from django.db.models import IntegerChoices
from msgspec import Struct


class State(IntegerChoices):
    """Where a heading stands. From OUT_OF_DATE on it needs review, the most pressing first."""

    UNLINKED = 0, "Not linked"
    LINKED = 1, "Linked"
    OUT_OF_DATE = 2, "Linked, but out of date"
    TYPE_CHANGED = 3, "Changed type"
    SPLIT = 4, "Split"
    DELETED = 5, "Deleted"
    WRONG_IDENTIFIER = 6, "$0 does not fit"
    SEVERAL = 7, "Several candidates"
    FORMER = 8, "Former heading"
    SEE_FROM = 9, "See-from reference"
    UNDIFFERENTIATED = 10, "Undifferentiated name, or reference record"
    BARE_NAME = 11, "Name with no dates or qualifier"
    WRONG_USE = 12, "Not for this use"


LINKED_STATES = (State.LINKED, State.OUT_OF_DATE)
GONE = (State.SPLIT, State.DELETED)
# The authority has moved on and its bibs have not.
LEFT_BEHIND = (State.OUT_OF_DATE, State.TYPE_CHANGED, *GONE)


class Link(Struct, frozen=True, gc=False):
    """What is known of one heading. `models.Heading` has a column for each of these."""

    state: int = State.UNLINKED
    # The linked authority, or the first candidate.
    authority_id: int | None = None
    # The other candidates.
    others: list[int] | None = None
    # How many of the heading's subdivisions the authority covers.
    depth: int = 0
    # The authority that the link was made to. It outlasts a merge or a change of type, so an undo finds its way back.
    anchor_id: int | None = None
    # Set when the link rests on a decision and not on the text: the anchor's type of heading at the time.
    decided_kind: str = ""
    rejected: list[int] | None = None

    @property
    def linked_to(self) -> int | None:
        return self.authority_id if self.state in LINKED_STATES else None

    @property
    def only_candidate(self) -> int | None:
        """The single candidate, except after a split, whose other successors may not be loaded yet."""
        return None if self.others or self.state == State.SPLIT else self.authority_id

    @property
    def candidates(self) -> list[int]:
        return [self.authority_id, *(self.others or ())] if self.authority_id else []


UNLINKED = Link()
LINK_FIELDS = Link.__struct_fields__
