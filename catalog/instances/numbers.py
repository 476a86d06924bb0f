"""An instance's control number, ISSNs and ISBNs.

These checks are apart from the schema, since what was stored without them must still open.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from stdnum import isbn, issn

from catalog.instances.models import Instance
from catalog.instances.schema import InstanceData, Place
from catalog.keys import BIB, CONTROL_NUMBER
from catalog.models import Record
from catalog.store import lookups

# Each checked type of identifier, with the standard that it follows.
STANDARDS = {"ISSN": "ISSN", "Linking ISSN": "ISSN", "ISBN": "ISBN"}
_IS_VALID = {"ISSN": issn.is_valid, "ISBN": isbn.is_valid}
# A qualifier or a price may follow, as in 0804429570 (pbk.).
_NUMBER = re.compile(r"\d[\d\W]*?[\dXx](?=\s*(?:$|[(\[:;.]|\s[^\W\d_]{2}))")
_MADE_UP = re.compile(r"kb\d{10}")


def is_valid(standard: str, text: str) -> bool:
    number = _NUMBER.match(text)
    return bool(number and _IS_VALID[standard](number[0]))


def mistakes(data: InstanceData) -> Iterator[tuple[Place, str]]:
    for position, each in enumerate(data.identifiers):
        if (standard := STANDARDS.get(each.type)) and not is_valid(standard, each.value):
            advice = f"If it is printed so, give it the type Invalid {standard}."
            yield ("identifiers", position, "value"), f"This is not a valid {standard}. {advice}"
    for name in ("preceding_titles", "succeeding_titles"):
        for position, title in enumerate(getattr(data, name)):
            for key, standard in (("issns", "ISSN"), ("isbns", "ISBN")):
                for text in getattr(title, key):
                    if text and not is_valid(standard, text):
                        yield (name, position, key), f"“{text[:40]}” is not a valid {standard}."


class ControlNumbers:
    """Which live bibs have some control numbers, kept true as a batch of instances takes them and gives them up."""

    def __init__(self, numbers: Iterable[str]) -> None:
        keys = {self._key(number) for number in numbers if number}
        found = lookups.find_keys(keys)
        live = Record.objects.live().filter(id__in=[each for ids in found.values() for each in ids])
        uuids = dict(live.values_list("id", "uuid"))
        self.holders: dict[str, set[UUID]] = defaultdict(set)
        for key, ids in found.items():
            self.holders[key] = {uuids[each] for each in ids if each in uuids}

    @staticmethod
    def _key(number: str) -> str:
        return CONTROL_NUMBER.key(BIB, CONTROL_NUMBER.normalise(number))

    def take(self, uuid: UUID, data: InstanceData, before: Instance | None) -> bool:
        """False if the number is another's. An instance that already shares one may keep it."""
        is_kept = before is not None and before.hrid == data.hrid
        holders = self.holders[self._key(data.hrid)]
        is_wanted = bool(data.hrid) and not data.deleted
        is_taken = bool(holders - {uuid}) and not (is_kept and uuid in holders)
        # One of the made-up form would in time be given to another instance.
        if is_wanted and (is_taken or (_MADE_UP.fullmatch(data.hrid) and not is_kept)):
            return False
        if before:
            self.holders[self._key(before.data.get("hrid", ""))].discard(uuid)
        if is_wanted:
            holders.add(uuid)
        return True
