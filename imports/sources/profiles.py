"""What a source adds to MARC import: matching by OAI identifier, and deleting by a list of IDs.

A list becomes a file of brief records for a profile that deletes its matches. So it has an import's log, hold and
undo, and withdraws only the bibs that its record set supplied.
"""

from collections.abc import Iterator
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
from imports.profiles.matches import BARE_NUMBER, RecordType, usual_normaliser
from imports.profiles.specs import ActionSpec, Comparison, Criterion, JobSpec, MatchSpec, Source
from imports.sources.harvesting import PREFIX
from imports.suppliers.withdrawing import members
from jobs import storage, uploads
from jobs.models import Upload

MAX_IDS = 200_000
_LEADERS = {BIB: BIB_LEADER, AUTHORITY: "00000nz  a2200000n  4500"}


def _on(source: Source, record_type: RecordType = "any", normaliser: str = "exact") -> Criterion:
    comparison = Comparison(incoming=source, existing=source.as_stored, normaliser=normaliser)
    return Criterion(comparisons=(comparison,), record_type=record_type, check_title=False)


def _deleting(name: str, *criteria: Criterion) -> JobSpec:
    action = ActionSpec(name="Delete matched records", on_match="delete", on_no_match="skip")
    return JobSpec(name=name, match=MatchSpec(name=name, criteria=criteria, identical=False), action=action)


_OAI_IDENTIFIER = _on(Source(tag="035", code="a", qualifier="begins", text=PREFIX))
HARVESTED_DELETES = _deleting("the repository's deletes", _OAI_IDENTIFIER)
# An authority's delete applies whoever sends it, so another agency's number must not find one.
LISTED_DELETES = _deleting(
    "IDs to delete",
    _on(Source(tag=AGENCY_AND_NUMBER)),
    _on(Source(tag=BARE_NUMBER), "authority"),
    _on(Source(tag="001"), "bib"),
    *(_on(Source(tag=tag, code="a"), "bib", usual_normaliser(tag)) for tag in ("035", "020", "022")),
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
    found = RecordSet.objects.filter(name__iexact=record_set).first()
    samples = {each: members(found.pk).filter(record_type=each).first() for each in _LEADERS} if found else {}
    agencies = {name: [f for f in each.parsed().fields if f[0] == "003"] for name, each in samples.items() if each}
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
        for line, text in zip(batch.lines, batch.ids, strict=True):
            if len(text) == id_lists.MAX_ID_CHARACTERS or "\x1e" in text:
                raise InputError(f"Line {line:,} is not an ID. For a file of MARC records, choose a job profile.")
            if text := plain_text(text).strip():
                yield text, batch.kind
