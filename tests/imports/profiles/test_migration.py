from importlib import import_module

from django.apps import apps

from imports.profiles import library
from imports.profiles.merging import edit
from imports.profiles.models import Kind, Profile
from imports.profiles.specs import JobSpec
from tests.catalog.records import bib, lines_of
from tests.imports.support import submit_import

ANY = {"ind1": "*", "ind2": "*", "code": "*"}
# As the first release stored them.
EDITS = {
    "removals": [
        ANY | {"tag": "9XX", "value": ""},
        ANY | {"tag": "856", "ind2": " ", "code": "u", "value": "*amazon*"},
        ANY | {"tag": "001", "code": "a", "value": ""},
    ],
    "prefixes": [ANY | {"tag": "092", "code": "a", "text": "REF "}, ANY | {"tag": "001", "code": "a", "text": "x"}],
    "additions": [
        {"tag": "003", "ind1": " ", "ind2": " ", "text": "XYZ"},
        {"tag": "506", "ind1": "1", "ind2": " ", "text": "$aMembers $20"},
    ],
}


def test_the_edits_of_saved_profiles_and_of_jobs_become_rules_that_do_the_same(db):
    job = submit_import([bib("245 10$aT")])
    Profile.objects.create(kind=Kind.ACTION, name="Old", definition=EDITS)
    del job.params["profile"]["action"]["rules"]
    job.params["profile"]["action"] |= EDITS
    job.save(update_fields=["params"])

    import_module("imports.profiles.migrations.0002_rules").convert(apps, None)

    job.refresh_from_db()
    sent = bib("001 1", "092   $a823", "856 4 $uhttp://amazon.com", "856 40$uhttp://amazon.com", "938   $aV")
    for action in (library.named(Kind.ACTION, "Old").spec, JobSpec.model_validate(job.params["profile"]).action):
        assert lines_of(edit(sent, action)) == [
            "001 1",
            "003 XYZ",
            "092   $aREF 823",
            "506 1 $aMembers$20",
            "856 40$uhttp://amazon.com",
        ]
