from importlib import import_module

from django.apps import apps
from django.db import connection
from lxml import html

from jobs.models import Job, JobFile, Schedule
from jobs.submit import submit
from tests.holdings.kbart.lists import journal, title_list
from tests.jobs.sample import Sample
from tests.kbapp.library import Script


def test_search_ignores_accents_and_case_and_finds_numbers(api_for, librarian):
    def job(description, file="", **options):
        made = submit(Sample, {"description": description}, librarian, **options)
        JobFile.objects.create(job=made, name=f"2021_01_02_03_04_05_{file}.csv", size=0)
        return made.pk

    def found(**search):
        return sorted(each["id"] for each in api.get("/api/jobs", search).json()["items"])

    api = api_for(librarian)
    french, dated, filed = job("Éditions Belin"), job("Springer 2021"), job("Plain", "Łódź_ebooks2021")
    saved = job("Number 120215", schedule=Schedule.objects.create(name="ЖУРНАЛЫ", kind="sample"))
    renamed = job("Before")
    Job.objects.filter(pk=renamed).update(description="Après")

    assert found(q="editions") == found(q="ÉDITIONS belin") == [french]
    assert found(q="2021") == [dated, filed]
    assert (found(q="lodz"), found(q="журналы"), found(q="apres")) == ([filed], [saved], [renamed])
    assert found(q=str(dated)) == found(q=f"#{dated}") == [dated]
    assert found(user="LIBRARIAN") == [french, dated, filed, saved, renamed]


def test_a_list_shows_what_each_job_did(api_for, client_for, admin):
    script, titles = Script(api_for(admin)), [journal(f"Title {number}", "") for number in range(25)]
    for kept in (titles, titles[:24]):
        script.upload("kbart-loads", "list.txt", title_list(*kept).encode(), provider="P", package="Journals")
    script.send("exports/eholdings", packages=["Journals"])

    page = html.fromstring(client_for(admin).get("/jobs/").text)

    counts = [each.text_content() for each in page.find_class("counts")]
    assert counts == ["24 exported", "1 withdrawn · 24 unchanged", "25 added"]
    assert page.xpath("//small/span[@class='badge warning']/text()") == ["1 withdrawn"]


def test_an_upgrade_makes_earlier_jobs_searchable(api_for, librarian):
    job = submit(Sample, {"description": "Éditions 100%"}, librarian)
    Job.objects.update(folded_description="")

    with connection.schema_editor() as editor:
        import_module("jobs.migrations.0003_search_and_dismissal").fold_existing(apps, editor)

    assert [each["id"] for each in api_for(librarian).get("/api/jobs?q=editions").json()["items"]] == [job.pk]
