from unittest.mock import ANY

import pytest

from changes.models import Stream
from exports.feeds.forms import ExportChangesForm
from exports.marc.forms import ExportForm
from exports.marc.jobs import ExportMarc
from exports.marc.models import ExportProfile
from holdings.annotating import rename_tag, tag
from holdings.models import Tag
from jobs.models import Job, Schedule
from jobs.scheduler import fire_schedules
from jobs.submit import submit
from tests.catalog.records import bib, create
from tests.holdings.factories import holding, make_package
from tests.support import files_of


@pytest.fixture
def call(api_for, librarian):
    client = api_for(librarian)
    return lambda method, path, **body: getattr(client, method)(f"/api{path}", body, content_type="application/json")


@pytest.fixture
def run(call, work):
    return lambda saved: work(Job.objects.get(pk=call("post", f"/saved-exports/{saved['id']}/run").json()["id"]))


def lines(job):
    return b"".join(files_of(job).values()).decode("utf-8-sig").splitlines()


def test_scheduled_export_of_changes(package, export_job, call, run, work):
    make_package("Other", ["Nature"])
    body = {"name": "Weekly", "cron": "0 6 * * 1", "only_changes": True}
    saved = call("post", "/saved-exports", job=export_job(search="q=nature").pk, **body).json()
    assert len(saved["next_runs"]) == 3
    nature = holding(package, "Nature")
    heading, row = (
        "Change,Item Id,Provider Name,Package Id,Package Name,Title Name,Title Tags",
        f"{nature.pk},Provider,{package.folio_id},Journals,Nature",
    )
    assert lines(run(saved)) == [heading, f"NEW,{row},"]

    tag(nature, add=["Core"])
    tag(holding(package, "Cell"), add=["Core"])
    fire_schedules(Schedule.objects.get().next_run_at)
    assert lines(work(Job.objects.get(by_scheduler=True))) == [heading, f"MODIFIED,{row},Core"]


def test_stream_lives_and_dies_with_the_tick_box(export_job, call, run):
    job = export_job()
    saved = call("post", "/saved-exports", job=job.pk, name="List", only_changes=True).json()
    path = f"/saved-exports/{saved['id']}"
    assert call("delete", f"/streams/{saved['stream']}").status_code == 400
    assert call("put", path, name="Renamed", only_changes=True).json()["stream"] == saved["stream"]
    assert Stream.objects.get().name == "Renamed"

    call("put", path, name="Renamed")
    assert (lines(run(saved)), Stream.objects.count()) == (lines(job), 0)

    call("put", path, name="Renamed", only_changes=True)
    assert call("delete", path).status_code == 204
    assert (Schedule.objects.count(), Stream.objects.count()) == (0, 0)


def test_package_fields_alone_follow_the_package(package, export_job, call, run):
    job = export_job(title_fields=[], package_fields=["packageName"])
    saved = call("post", "/saved-exports", job=job.pk, name="Package", only_changes=True).json()
    assert lines(run(saved)) == ["Change,Item Id,Package Name", f"NEW,{package.pk},Journals"]


def test_changes_of_one_title_have_no_title_field_that_was_not_chosen(package, export_job, call, run):
    job = export_job(holding=holding(package, "Cell").pk, title_fields=[], package_fields=["packageName"])
    saved = call("post", "/saved-exports", job=job.pk, name="Cell", only_changes=True).json()
    assert lines(run(saved))[0] == "Change,Item Id,Provider Name,Package Id,Package Name"


def test_marc_search_keeps_its_search_and_format(librarian, call, run, work):
    create(bib("001 emma", "245 10$aEmma"), bib("001 dune", "245 10$aDune"))
    form = ExportForm({"source": "search", "search": "q=emma&status=live", "record_type": "bib", "format": "json"})
    assert form.is_valid()
    job = work(submit(ExportMarc, form.params(librarian), librarian))
    saved = call("post", "/saved-exports", job=job.pk, name="Emma", only_changes=True).json()
    [(name, data)] = files_of(run(saved)).items()
    assert data in files_of(job).values()
    assert ".json" in name


def test_only_changes_of_marc_follow_the_profile_as_it_is_now(call, run, librarian, work):
    create(bib("001 emma", "245 10$aEmma", "590   $aPaid too much"))
    profile = ExportProfile.objects.create(name="Lean", drop_identifiers=True)
    form = ExportForm({"source": "all", "format": "mrk", "profile": "Lean"})
    assert form.is_valid(), form.errors
    job = work(submit(ExportMarc, form.params(librarian), librarian))
    saved = call("post", "/saved-exports", job=job.pk, name="Union", only_changes=True).json()

    ExportProfile.objects.update(dropped_tags="590")
    by_hand = call("post", f"/streams/{Stream.objects.get().pk}/exports", format="mrk", peek=True).json()
    for job in (work(Job.objects.get(pk=by_hand["id"])), run(saved)):
        assert lines(job)[1:] == ["=001  emma", "=245  10$aEmma", ""]

    profile.delete()
    create(bib("001 dune", "245 10$aDune"))
    assert run(saved).error == "The export profile “Lean” is gone. Set this export up again."


def test_refusals_name_the_field(export_job, call):
    job = export_job("folio")
    call("post", "/saved-exports", job=job.pk, name="Taken")
    for body, field in (
        ({"name": "taken"}, "name"),
        ({"name": "New", "cron": "every day"}, "cron"),
        ({"name": "New", "only_changes": True}, "only_changes"),
    ):
        response = call("post", "/saved-exports", job=job.pk, **body)
        assert (response.status_code, [error["field"] for error in response.json()["errors"]]) == (422, [field])
    assert Schedule.objects.count() == 1


def test_saved_searches_follow_a_renamed_tag(package, export_job, call, run):
    tag(holding(package, "Cell"), add=["Core"])
    job = export_job(search="tag=Core")
    saved = call("post", "/saved-exports", job=job.pk, name="List", only_changes=True).json()
    rename_tag(Tag.objects.get(), "Anchor")
    call("put", f"/saved-exports/{saved['id']}", name="List")
    assert lines(run(saved))[1:] == ["Cell,Anchor"]


def test_streams_through_the_api(package, call, work):
    path = "/streams/{id}".format(**call("post", "/streams", name="Index", items="holdings", filter="q=cell").json())
    assert call("get", f"{path}/pending").json() == {"new": 1, "modified": 0, "deleted": 0}
    assert call("post", f"{path}/exports", format="json").status_code == 422
    assert call("post", f"{path}/exports").status_code == 202
    work()
    assert call("get", f"{path}/changes").json() == {"items": [], "next": None}
    assert call("post", f"{path}/reset").status_code == 204
    assert call("get", f"{path}/pending").json()["modified"] == 1
    assert call("delete", f"{path}/markers").status_code == 204
    assert call("get", f"{path}/pending").json()["new"] == 1
    assert (call("delete", path).status_code, call("get", path).status_code) == (204, 404)


def test_a_script_consumes_exactly_what_it_collected(package, call):
    stream, other = (call("post", "/streams", name=name, items="holdings").json()["id"] for name in "ab")
    path, cell = f"/streams/{stream}", holding(package, "Cell")

    def pending():
        return [(change["type"], change["label"]) for change in call("get", f"{path}/changes").json()["items"]]

    page = call("get", f"{path}/changes?limit=1").json()
    [change] = page["items"]
    described = {"kind": "holdings", "version": 1, "type": "NEW", "label": "Cell (Journals)"}
    assert change == {"stream_id": stream, "item_id": cell.pk, "collection": ANY, **described}
    [following] = call("get", f"{path}/changes?after={page['next']}").json()["items"]
    assert following["label"] == "Nature (Journals)"

    for wrong in ({"stream_id": other}, {"collection": 10**15}, {"version": 2**31}):
        assert call("post", f"{path}/consume", items=[following, change | wrong]).status_code == 422
    tag(cell, add=["Edited meanwhile"])
    for _ in range(2):
        assert call("post", f"{path}/consume", **page).status_code == 204
        assert pending() == [("MODIFIED", "Cell (Journals)"), ("NEW", "Nature (Journals)")]


def test_run_now_leads_to_the_run_that_is_under_way(call, export_job, client_for, admin, work):
    saved = call("post", "/saved-exports", job=export_job().pk, name="Weekly", only_changes=True).json()

    first, second = (call("post", f"/saved-exports/{saved['id']}/run").json()["id"] for _ in range(2))

    job = Job.objects.get(schedule=saved["id"])
    assert first == second == job.pk
    assert client_for(admin).post(f"/feeds/saved/{saved['id']}/run/").url == job.get_absolute_url()
    assert work(job).outcomes["new"] == 2


@pytest.mark.parametrize("only_changes", [False, True])
def test_a_saved_export_fails_once_its_tag_is_gone(call, run, export_job, package, client_for, staff, only_changes):
    tag(holding(package, "Cell"), add=["Core"])
    job = export_job(search="tag=core")
    saved = call("post", "/saved-exports", job=job.pk, name="Core", only_changes=only_changes).json()
    assert run(saved).total == 1

    rename_tag(Tag.objects.get(), None)

    failed = run(saved)
    assert (failed.status, files_of(failed)) == ("failed", {})
    assert "“core”" in failed.error
    if only_changes:
        assert "“core”" in client_for(staff).get(f"/feeds/streams/{saved['stream']}/preview/").text


def test_a_saved_export_fails_once_its_package_is_withdrawn(call, run, export_job, package, work):
    overlap = work(Job.objects.get(pk=call("post", "/overlap/exports", package=package.pk).json()["id"]))
    saved = [call("post", "/saved-exports", job=job.pk, name=job.kind).json() for job in (export_job(), overlap)]

    make_package("Journals", [])

    assert {run(each).error for each in saved} == {
        "The package “Journals” has been withdrawn. Choose the packages again."
    }


def test_a_saved_peek_says_that_it_only_looks(call, package, client_for, staff, work):
    form = ExportChangesForm(Stream.objects.create(name="Index", items="holdings"), {"peek": True})
    assert form.is_valid()
    saved = call("post", "/saved-exports", job=work(form.start(None)).pk, name="Look").json()

    listed = {each.name: each.contents for each in client_for(staff).get("/feeds/").context["consumers"]}
    assert listed == {"Index": "Only changes: Titles in packages", "Look": "Only looks at the changes for Index"}
    page = client_for(staff).get(f"/feeds/saved/{saved['id']}/").text
    assert "only looks" in page
    assert "Only changes" not in page
