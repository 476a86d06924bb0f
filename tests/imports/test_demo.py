from holdings import demo as holdings_demo
from imports import demo
from jobs.models import Job
from tests.support import work_off


def test_the_demo_shows_a_load_a_supplier_corrected_bibs_and_a_dry_run(admin, monkeypatch):
    monkeypatch.setattr(demo, "wait", work_off)
    holdings_demo.load(admin)
    demo.load(admin)
    jobs = Job.objects.filter(kind="import_marc").order_by("pk")
    assert [(job.counts, job.result["warned"], job.result.get("corrected")) for job in jobs] == [
        ({"created": 10}, 0, None),
        ({"created": 9, "skipped": 1}, 0, None),
        ({"created": 12}, 0, None),
        ({"updated": 2}, 0, 2),
        ({"updated": 1}, 0, 2),
    ]
