from exports.eholdings import demo
from holdings.kbart import demo as kbart_demo
from jobs.models import Job
from tests.support import files_of


def test_demo_has_a_load_with_remarks_and_an_export(admin, work, monkeypatch):
    for module in (kbart_demo, demo):
        monkeypatch.setattr(module, "wait", work)
        module.load(admin)

    load, export = Job.objects.order_by("pk")
    assert (load.status, load.result["problems"]) == ("successful", {"Repaired": 3, "Kept as typed": 3})
    assert (export.counts, len(files_of(export))) == ({"exported": 4}, 2)
