from catalog.marc import stored
from exports.marc.dropping import dropper
from exports.marc.forms import ExportForm
from exports.marc.jobs import ExportMarc
from jobs.submit import submit
from tests.catalog.records import bib, create, lines_of
from tests.imports.support import stored_bytes

PROXY = {"action": "prefix", "field": "856$u", "text": "proxy/", "when": "949 exists"}


def test_a_profiles_rules_change_what_goes_out_and_see_the_fields_that_it_leaves_out(work, api_for, librarian):
    create(bib("245 10$aEmma", "856 40$uhttp://a", "949   $aLicensed"))
    before, api = stored_bytes(), api_for(librarian)

    def export(name, rule):
        profile = {"name": name, "dropped_tags": "9XX", "rules": [rule]}
        assert api.post("/api/marc-export-profiles", profile, "application/json").status_code == 201
        form = ExportForm({"source": "all", "record_type": "bib", "profile": name})
        assert form.is_valid()
        return work(submit(ExportMarc, form.params(None), None))

    job = export("Proxied", PROXY)
    [file] = job.files.filter(name__endswith=".mrc")
    sent = api.get(f"/api/jobs/{job.pk}/files/{file.pk}").getvalue()
    assert (lines_of(sent), stored_bytes()) == (["245 10$aEmma", "856 40$uproxy/http://a"], before)

    failed = export("Untitled", {"action": "remove", "field": "245"})
    assert (
        failed.error == "The profile's rules cannot be applied to “Emma”. The record cannot do without a title (245)."
    )


def test_a_field_that_is_left_out_takes_its_880s_along():
    public = ["245 10$6880-01$aVoina", "880 10$6245-01$aВойна"]
    record = bib(public[0], "590   $6880-02$aDar", public[1], "880   $6590-02$aДар", "880   $6591-00$aЦена")
    assert lines_of(dropper(["59X"], identifiers=False)(stored.encode(record))) == public
