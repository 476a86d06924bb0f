"""What a source adds to MARC import: matching by OAI identifier, and deleting by a list of IDs.

A list becomes a file of brief records for a profile that deletes its matches. So it has an import's log, hold and
undo, and withdraws only the records that its record set supplied.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

from catalog.keys import AGENCY_AND_NUMBER, AUTHORITY, BIB, ISBN
from catalog.marc import stored
from catalog.marc.record import BIB_LEADER, Field, Record, data_content, plain_text
from catalog.search.lists import id_lists, standard_numbers
from common.errors import InputError
from imports.models import RecordSet
from imports.profiles.matches import usual_normaliser
from imports.profiles.specs import ActionSpec, Criterion, JobSpec, MatchSpec, Source
from imports.sources.harvesting import PREFIX
from imports.suppliers.ledger import Ledger
from imports.suppliers.withdrawing import members
from imports.working_set import WorkingSet
from jobs import storage, uploads
from jobs.models import Upload

MAX_IDS = 200_000
_LEADERS = {BIB: BIB_LEADER, AUTHORITY: "00000nz  a2200000n  4500"}
# As a spreadsheet or a script writes a number: 1,234,567 or 1234567.0, and 9.78014E+12.
_FORMATTED = re.compile(r"(\d{1,3}(?:[,.\s]\d{3})+|\d+)(?:[.,]00?)?")
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
# A brief record has no title to check.
_on = partial(Criterion.on, check_title=False)


def _deleting(name: str, *criteria: Criterion) -> JobSpec:
    action = ActionSpec(name="Delete matched records", on_match="delete", on_no_match="skip")
    return JobSpec(name=name, match=MatchSpec(name=name, criteria=criteria, identical=False), action=action)


_OAI_IDENTIFIER = _on(Source(tag="035", code="a", qualifier="begins", text=PREFIX))
HARVESTED_DELETES = _deleting("the repository's deletes", _OAI_IDENTIFIER)
LISTED_DELETES = _deleting(
    "IDs to delete",
    _on(Source(tag=AGENCY_AND_NUMBER)),
    # Where a later supplier's 003 and 001 have replaced the set's.
    _on(Source(tag=AGENCY_AND_NUMBER), Source(tag="035", code="a"), "system_number", "bib"),
    _on(Source(tag="001")),
    *(_on(Source(tag=tag, code="a"), None, usual_normaliser(tag), "bib") for tag in ("035", "020", "022")),
)


def for_harvest(profile: JobSpec) -> JobSpec:
    match = profile.match.model_copy(update={"criteria": (_OAI_IDENTIFIER, *profile.match.criteria)})
    return profile.model_copy(update={"match": match})


def brief_records(upload: Upload, record_set: str, *, is_harvested: bool) -> Upload:
    with TemporaryDirectory(dir=settings.SCRATCH_FOLDER) as folder:
        path, agencies = storage.backend().local_path(upload.key, Path(folder)), _agencies(record_set)
        ids = [(PREFIX + line, "") for line in path.read_text("utf-8").splitlines()] if is_harvested else _ids(path)
        with (brief := Path(folder) / "brief.mrc").open("wb") as out:
            for (text, kind), (record_type, agency) in product(ids, agencies.items()):
                fields = [("001", text), *agency, *_number_fields(text, kind)]
                out.write(stored.encode(Record(_LEADERS[record_type], fields)))
        return uploads.store(brief, upload.user)


def _agencies(record_set: str) -> dict[str, list[Field]]:
    """The 003 of each type of record in the set, which tells its 001s from the same numbers of other suppliers."""
    agencies = {}
    for found, record_type in product(RecordSet.objects.named(record_set), _LEADERS):
        (records := WorkingSet(limit=0)).load(
            members(found.pk).filter(record_type=record_type).order_by("id").values_list("id", flat=True)[:1]
        )
        for held in records.stored():
            # The set's own copy, since the stored record may have another supplier's 003.
            copy = Ledger(records, found.pk, 0).last_sent(held, Record(_LEADERS[record_type], []))
            agencies[record_type] = [field for field in copy.fields if field[0] == "003"]
    return agencies or {BIB: []}


def _number_fields(text: str, kind: str) -> list[Field]:
    """Unless a heading says what they are, bare digits are too likely the supplier's own to be an ISSN or OCLC's."""
    keys = standard_numbers.current_keys(text, kind)
    numbers = [(spec.tag, value) for spec, value in keys if kind or spec == ISBN or not text.isdecimal()]
    return [(tag, data_content("  ", [("a", value)])) for tag, value in sorted([*numbers, ("035", text)])]


def _ids(path: Path) -> Iterator[tuple[str, str]]:
    """Each with the kind of number that its column's heading names, if any."""
    count = 0
    for batch in id_lists.read(path, id_lists.PassedOver()):
        if (count := count + len(batch.ids)) > MAX_IDS:
            raise InputError(f"The file has more than {MAX_IDS:,} IDs.")
        for line, written in zip(batch.lines, batch.ids, strict=True):
            _check_id(line, text := _unformatted(written, batch.kind))
            if text := plain_text(text).strip():
                yield text, batch.kind


def _check_id(line: int, text: str) -> None:
    """Refuse what would delete the wrong records, or silently none."""
    if len(text) == id_lists.MAX_ID_CHARACTERS or "\x1e" in text:
        raise InputError(f"Line {line:,} is not an ID. For a file of MARC records, choose a job profile.")
    if _EXPONENT.fullmatch(text):
        raise InputError(f"Line {line:,} has {text}, which a spreadsheet has shortened. Save the IDs as text.")
    if id_lists.WITH_THOUSANDS_SEPARATORS.fullmatch(text):
        raise InputError(f"Line {line:,} has {text}, which may be one ID or several. Write one plain ID on each line.")


def _unformatted(text: str, kind: str) -> str:
    if kind not in ("isbn", "issn", "oclc") or not (number := _FORMATTED.fullmatch(text)):
        return text
    digits = re.sub(r"\D", "", number[1])
    # The label keeps it from matching an unrelated 001. An ISBN is too long to do so by chance.
    return digits if kind == "isbn" else f"{kind.upper()} {digits}"
