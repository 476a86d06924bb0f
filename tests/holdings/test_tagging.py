from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from holdings import jobs
from holdings.models import LocalData, Tag
from holdings.search import TitleSearch
from jobs.submit import cancel, submit
from tests.holdings.factories import make_package


@pytest.mark.parametrize("cancelled_in_batch", [2, 3])
def test_cancelled_tagging_tags_nothing(librarian, work, monkeypatch, cancelled_in_batch):
    package = make_package(rows=["Acta", "Brain", "Cell"])
    monkeypatch.setattr(jobs, "TAGGING_BATCH", 1)
    job = jobs.tag_matching(package, TitleSearch(), librarian, ["Core"], [])
    tag_holdings, batches = jobs.tag_holdings, []

    def cancel_job():
        cancel(job)
        connection.close()

    def tag_and_cancel(ids, **tags):
        batches.append(ids)
        if len(batches) == cancelled_in_batch:
            with ThreadPoolExecutor() as pool:
                pool.submit(cancel_job).result()
        return tag_holdings(ids, **tags)

    monkeypatch.setattr(jobs, "tag_holdings", tag_and_cancel)
    assert (work(job).status, job.counts) == ("cancelled", {})
    assert (LocalData.objects.count(), Tag.objects.count()) == (0, 0)


def test_tagging_fails_if_its_search_names_a_tag_that_is_gone(work):
    job = work(submit(jobs.TagTitles, {"package": None, "search": "tag=Gone", "add": ["Core"], "remove": []}, None))
    assert (job.status, "“Gone”" in job.error) == ("failed", True)
