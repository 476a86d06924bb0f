from unittest.mock import ANY

import pytest
from django.test import Client

from accounts.models import Token
from jobs.models import Job
from jobs.submit import cancel
from tests.holdings.factories import make_package, row
from tests.support import files_of

JOBS = "/data-export-spring/jobs"
CONFIG = {"recordId": "1-22", "recordType": "PACKAGE", "titleFields": ["titleName", "titleId"]}


@pytest.fixture
def script(librarian):
    make_package("Science", [row("Biology", title_id="7"), row("Physics", title_id="8")], folio_id="1-22")
    return Client(headers={"X-Okapi-Token": Token.issue(librarian, "Script"), "X-Okapi-Tenant": "diku"})


def create(script, job=None, **config):
    body = {"type": "E_HOLDINGS", "exportTypeSpecificParameters": {"eHoldingsExportConfig": CONFIG | config}}
    return script.post(JOBS, body | (job or {}), content_type="application/json")


def test_create_poll_and_download(script, work):
    created = create(script, titleSearchFilters="filter%5Bname%5D=bio&filter[type]=all")
    address = f"{JOBS}/{created.json()['id']}"
    assert (created.status_code, created.json()["status"], created.json()["files"]) == (201, "SCHEDULED", [])
    assert script.get(f"{address}/download").status_code == 404

    job = work(Job.objects.get())

    assert script.get(address).json() == {
        "id": str(job.uuid),
        "name": f"{job.pk:06}",
        "description": job.description,
        "source": "librarian",
        "isSystemSource": False,
        "tenant": "diku",
        "type": "E_HOLDINGS",
        "exportTypeSpecificParameters": {
            "eHoldingsExportConfig": CONFIG | {"titleSearchFilters": "filter%5Bname%5D=bio&filter[type]=all"}
        },
        "status": "SUCCESSFUL",
        "files": [f"http://testserver{address}/download"],
        "fileNames": [job.downloads[0].name],
        "startTime": ANY,
        "endTime": ANY,
        "outputFormat": "Comma-Separated Values (CSV)",
        "progress": {"total": 1, "processed": 1, "progress": 100},
        "metadata": {"createdDate": ANY, "createdByUsername": "librarian", "updatedDate": ANY},
    }
    assert script.get(f"{address}/download").getvalue() == b"Title Name,Title Id\nBiology,7\n"


def test_a_request_from_folios_own_page_is_taken(script, work):
    create(script, {"name": "Mine"}, titleSearchFilters="searchfield=title&filter[name]=phys")

    assert list(files_of(work(Job.objects.get())).values()) == [b"Title Name,Title Id\nPhysics,8\n"]


def test_one_title_with_its_package(script, work):
    job = create(script, recordId="1-22-8", recordType="RESOURCE", packageFields=["packageId"]).json()
    work()

    download = script.get(f"{JOBS}/{job['id']}/download")

    assert download.getvalue() == b"Package Id\n1-22\nTitle Name,Title Id\nPhysics,8\n"
    assert download["Content-Disposition"].endswith('_1-22-8_resource.csv"')


@pytest.mark.parametrize(
    ("job", "config", "named"),
    [
        ({}, {"titleSearchFilters": "filter[name]=*&InvalidFilter"}, "InvalidFilter"),
        ({}, {"titleSearchFilters": "filter[colour]=red"}, "filter[colour]"),
        ({}, {"titleSearchFilters": "filter[type]=scroll"}, "scroll"),
        ({}, {"titleFields": ["titleProxiedUrl"]}, "titleProxiedUrl"),
        ({}, {"packageFields": ["titleName"]}, "titleName"),
        ({}, {"titleFields": []}, "titleFields"),
        ({}, {"recordId": "9-9"}, "9-9"),
        ({}, {"recordId": "1-22\0"}, "recordId"),
        ({}, {"recordId": "1-22-7", "recordType": "RESOURCE", "titleSearchFilters": "filter[name]=x"}, "RESOURCE"),
        ({}, {"sortBy": "name"}, "sortBy"),
        ({"type": "CIRCULATION_LOG"}, {}, "E_HOLDINGS"),
        ({"entityType": "ITEM"}, {}, "entityType"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(script, job, config, named):
    response = create(script, job, **config)

    [error] = response.json()["errors"]
    assert response.status_code in (400, 422)
    assert named in f"{error['field']} {error['message']}"
    assert not Job.objects.exists()


def test_the_list_is_filtered_sorted_and_paged(script, work):
    create(script, {"description": "done"})
    work()
    create(script, {"description": "stopped"})
    cancel(Job.objects.latest("pk"))
    waiting = create(script, {"description": 'still "waiting"'}).json()

    def found(query="", **paging):
        body = script.get(JOBS, {"query": query, **paging}).json()
        return [job["description"].split()[0] for job in body["jobRecords"]], body["totalRecords"]

    assert found() == (["done", "stopped", "still"], 3)
    assert found("cql.allRecords=1 sortby name/sort.descending", offset=1, limit=1) == (["stopped"], 3)
    assert found('type==("E_HOLDINGS" or CLAIMS) and status==(SUCCESSFUL or FAILED)') == (["done", "stopped"], 2)
    assert found("status=FAILED or status=SCHEDULED and source==nobody") == ([], 0)
    assert found("source==LIBR* not status<>SCHEDULED") == (["still"], 1)
    assert found("type==CLAIMS") == found("isSystemSource==true") == ([], 0)
    assert found('startTime>="2000-01-01" and endTime<2999-01-01T00:00:00Z') == (["done"], 1)
    assert found(r'description=="still \"waiting\""') == (["still"], 1)
    assert found(f"name={waiting['name']} and id=={waiting['id']}") == (["still"], 1)
    assert found(limit=0) == ([], 3)


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"query": "colour==red"}, "colour"),
        ({"query": "status any FAILED"}, "any"),
        ({"query": "status==DONE"}, "DONE"),
        ({"query": "name>5"}, ">"),
        ({"query": "name=/number 5"}, "/number"),
        ({"query": "name=1 prox name=2"}, "prox"),
        ({"query": "startTime>yesterday"}, "yesterday"),
        ({"query": "name=1 sortby colour"}, "colour"),
        ({"query": "(name=1"}, "ends too soon"),
        ({"query": "(" * 1000}, "too long"),
        ({"lang": "en"}, "lang"),
    ],
)
def test_a_query_that_is_not_supported_is_refused_by_name(api_for, staff, parameters, named):
    response = api_for(staff).get(JOBS, parameters)

    assert response.status_code == 400
    assert named in response.json()["errors"][0]["message"]


def test_staff_cannot_start_a_job(api_for, staff, script):
    assert create(api_for(staff)).status_code == 403
    assert not Job.objects.exists()
