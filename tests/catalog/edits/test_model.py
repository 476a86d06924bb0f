"""Any mixture of imports, decisions, cancels, resumes and undos ends where replaying the imports that stand would."""

import random
from unittest.mock import patch

import pytest

from catalog.edits import log
from catalog.edits.jobs import start_undo
from catalog.edits.models import Edit
from catalog.linking import review
from catalog.linking.models import Heading
from catalog.linking.states import State
from catalog.models import Record
from imports import batches
from jobs.submit import cancel, run_again
from tests.catalog.edits.ageing import let_expire, run_prune
from tests.catalog.linking.support import authority, bib, standing, to_review
from tests.catalog.records import lines_of
from tests.imports.support import submit_import
from tests.support import work_off

# Each authority's possible headings. The last can only change its type, which takes a decision.
FORMS = {"sh1": ["Kings", "Rulers", "Monarchs"], "sh2": ["Cats", "Felines"], "sh3": ["Marshes", "Romney Marsh"]}
RETYPED = "sh3"
# Suppliers go on sending the first forms. The other bibs have no subjects, and come and go.
SUBJECTS = {"b1": ["sh1"], "b2": ["sh1", "sh2"], "b3": ["sh2", "sh3"], "b4": ["sh3"]}
PASSING = ["b5", "b6", "b7"]
GONE = None


def record(key, value):
    if key in FORMS:
        return authority(key, f"{'151' if key == RETYPED and value else '150'}   $a{FORMS[key][value]}")
    made = bib(key, f"500   $aNote {value}", *(f"650  0$a{FORMS[each][0]}$xHistory." for each in SUBJECTS.get(key, ())))
    made.leader = f"{made.leader[:5]}{'d' if value is GONE else 'n'}{made.leader[6:]}"
    return made


def any_file(pick):
    def value(key):
        if key in FORMS:
            return 1 if key == RETYPED else pick.randrange(len(FORMS[key]))
        return pick.choice([0, 1, 2, *[GONE] * (key in PASSING)])

    return [(key, value(key)) for key in pick.choices([*FORMS, *SUBJECTS, *PASSING], k=pick.randint(1, 5))]


class Library:
    """Does each thing to kbapp and to the model, which is a list of what each job said."""

    def __init__(self, user):
        self.user, self.said, self.jobs, self.stopped, self.decision = user, [], [], {}, None
        self.load([(key, 0) for key in (*FORMS, *SUBJECTS)])
        self.jobs.clear()
        work_off()

    def model(self):
        return {key: value for _, key, value in self.said}

    def load(self, file, stop_after=None):
        job = submit_import([record(*each) for each in file])
        self.jobs.append(job)
        self.said += [(job, *each) for each in file[:stop_after]]
        if stop_after:
            self.stopped[job] = file[stop_after:]

            def write(job_id, position, entries, real=log.write):
                real(job_id, position, entries)
                if (job_id, position) == (job.pk, stop_after):
                    cancel(job)

            with patch.object(log, "write", write), patch.object(batches, "BATCH_RECORDS", 1):
                assert work_off(job).status == "cancelled"

    def resume(self, job):
        self.said += [(job, *each) for each in self.stopped.pop(job)]
        assert run_again(job, None) == job

    def undo(self, job):
        job.refresh_from_db()
        if not job.is_finished:
            work_off(job)
        start_undo(job, None)
        self.jobs.remove(job)
        self.stopped.pop(job, None)
        self.said = [each for each in self.said if each[0] != job]
        if self.decision and (job == self.decision or not self.model()[RETYPED]):
            self.jobs = [each for each in self.jobs if each != self.decision]
            self.decision = None

    def decide(self):
        work_off()
        if self.model()[RETYPED] and not self.decision:
            ids = [Heading.objects.get(state=State.TYPE_CHANGED, dormant=False).pk]
            asked = {"decision": "accept", "headings": ids, "correct": True, "everything": False, "bibs": []}
            self.decision = review.decide(asked | {"authority": None}, self.user).job
            self.jobs.append(self.decision)

    def age(self, pick):
        """Logs expire, and some of the jobs so far are pruned. Those then stand for good."""
        for job in [*self.stopped]:
            pick.choice([self.resume, self.undo])(job)
        work_off()
        let_expire()
        run_prune(days_ago=pick.choice([0, 40, 70]))
        pruned = set(Edit.objects.exclude(pruned_by=None).values_list("pk", flat=True))
        self.jobs = [job for job in self.jobs if job.pk not in pruned]

    def check(self):
        work_off()
        model = self.model()
        stored = [lines_of(each.marc) for each in Record.objects.live().order_by("id")]
        # A stopped import has not got to its bibs.
        if self.stopped:
            stored = [[line for line in lines if line[0] != "6"] for lines in stored]
        expected, links = [], []
        for key, value in model.items():
            lines = [line for line in lines_of(record(key, value)) if line[0] != "6"]
            for each in SUBJECTS.get(key, ()) if not self.stopped else ():
                awaits = each == RETYPED and model[each] and not self.decision
                tag = "651" if each == RETYPED and self.decision else "650"
                lines.append(f"{tag}  0$a{FORMS[each][0 if awaits else model[each]]}$xHistory.")
                links.append(("type_changed" if awaits else "linked", FORMS[each][model[each]]))
            expected += [lines] * (value is not GONE)
        assert sorted(stored) == sorted(expected)
        if not self.stopped:
            assert standing() == links
            assert to_review() == [("Marshes--History", "type_changed")] * (model[RETYPED] and not self.decision)


@pytest.mark.parametrize("seed", range(7))
def test_the_catalogue_ends_as_the_model_does(librarian, settings, seed):
    settings.IMPORT_PROCESSES = 0
    pick, library = random.Random(seed), Library(librarian)
    for turn in range(24):
        if seed >= 5 and turn % 6 == 5:
            library.age(pick)
        chance, file = pick.random(), any_file(pick)
        if chance < 0.12 and len(file) > 1:
            library.load(file, pick.randrange(1, len(file)))
        elif chance < 0.25 and library.stopped:
            library.resume(pick.choice([*library.stopped]))
        elif chance < 0.4:
            library.decide()
        elif chance < 0.65 and library.jobs:
            library.undo(pick.choice(library.jobs))
        else:
            library.load(file)
        if pick.random() < 0.6:  # Otherwise the next is submitted while this one waits.
            library.check()
    for job in [*library.stopped]:
        pick.choice([library.resume, library.undo])(job)
    library.check()
    while library.jobs:
        library.undo(pick.choice(library.jobs))
    library.check()
