from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from holdings.models import Package
from jobs.models import Job
from tests.holdings.factories import make_package
from tests.holdings.kbart.lists import journal, title_list


def test_loading_and_then_updating_a_package(site, admin, tmp_path):
    path = tmp_path / "list.txt"
    page = site.sign_in(admin)
    page.goto("/kbart/")
    site.check_accessibility()
    path.write_text(
        title_list(journal("Nature", "0028-0836"), journal("<i>Cell</i>", "0092-8674", embargo_info="1 yr"))
    )
    page.get_by_label("Title list").set_input_files(path)
    page.get_by_label("Provider").fill("Example")
    page.get_by_label("Package").fill("Journals")
    page.get_by_role("button", name="Load title list").click()
    expect(page.get_by_role("row").filter(has_text="<i>Cell</i>")).to_contain_text("This is not a KBART embargo")

    page.goto(f"/kbart/?package={Package.objects.get().pk}")
    path.write_text(title_list(journal("Nature", "0028-0836", embargo_info="P1Y")))
    page.get_by_label("Title list").set_input_files(path)
    page.get_by_role("button", name="Load title list").click()
    expect(page.get_by_text("This list withdrew 1 of the package's 2 titles.")).to_be_visible()
    site.check_accessibility()
    page.get_by_role("link", name="1 withdrawn").click()
    expect(page.get_by_role("link", name="<i>Cell</i>")).to_be_visible()
    assert Package.objects.get().title_count == 1


def test_synced_package_cannot_be_updated_from_a_file(client_for, admin):
    package = make_package("Synced", ["Nature"], folio_id="1-22")
    assert client_for(admin).get(f"/kbart/?package={package.pk}").status_code == 404


def test_api(api_for, admin, work):
    def post(**fields):
        file = SimpleUploadedFile("list.txt", title_list(journal("Nature", "0028-0836")).encode())
        return api_for(admin).post(
            "/api/kbart-loads", {"provider": "Example", "package": "Journals", "file": file} | fields
        )

    assert [error["field"] for error in post(date_order="random").json()["errors"]] == ["date_order"]
    response = post()
    job = work(Job.objects.get())
    assert (response.status_code, response.json()["id"]) == (202, job.pk)
    assert (job.result["added"], job.result["package"]) == (1, Package.objects.get().pk)
