"""A kind of job that only says what should change gets the rest for nothing."""

from catalog.edits.jobs import run_for_real, start_undo
from catalog.edits.kinds import EditingJob, EditParams
from catalog.marc.record import Record as Marc
from catalog.models import Record
from jobs.kinds import register
from jobs.submit import submit
from tests.catalog.records import authority, bib, create
from tests.imports.support import live_records, stored_bytes, story_of


class NoteParams(EditParams):
    text: str


@register
class AddNote(EditingJob[NoteParams]):
    name, label = "add_note", "Add a note"

    def describe(self, params):
        return f"Add the note “{params['text']}”"

    def records(self, params):
        return Record.objects.live().filter(record_type="bib")

    def edit(self, record, params):
        note = "590", f"  \x1fa{params['text']}"
        return record if note in record.fields else Marc(record.leader, [*record.fields, note])


def test_it_has_a_dry_run_a_log_and_an_undo(work, client_for, admin):
    create(bib("245 10$aEmma"), bib("245 10$aDune", "590   $aGift"), authority("150   $aCats"))
    before = stored_bytes()

    dry = work(submit(AddNote, {"text": "Gift", "dry_run": True}, admin))
    assert (dry.counts, stored_bytes()) == ({"updated": 1, "unchanged": 1}, before)

    job = work(run_for_real(dry, admin))
    assert live_records() == [["245 10$aEmma", "590   $aGift"], ["245 10$aDune", "590   $aGift"], ["150   $aCats"]]
    assert story_of(job) == story_of(dry)
    page = client_for(admin).get(job.get_absolute_url()).text
    assert ("Changes in 590" in page, "Undo…" in page) == (True, True)

    assert (work(start_undo(job, admin)).counts, stored_bytes()) == ({"restored": 1}, before)
