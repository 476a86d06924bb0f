"""A member of staff fetches last Tuesday's file from among weeks of other people's jobs."""

import calendar
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from jobs.models import Job
from jobs.submit import submit
from tests.jobs.sample import Sample
from tests.support import PASSWORD, work_off


@pytest.fixture
def tuesday(librarian, admin):
    """Last Tuesday, after three weeks in which each day had an export and five jobs with no file."""
    now = timezone.localtime()
    days = [now - timedelta(days=back) for back in range(21, -1, -1)]
    for day in days:
        job = submit(Sample, {"description": "New titles", "name": f"titles-{day.date()}.txt", "rows": 2}, librarian)
        Job.objects.filter(pk=job.pk).update(created_at=day)
        load = {"kind": "sample", "description": "A load", "status": "successful", "created_by": admin}
        Job.objects.bulk_create(Job(**load, created_at=day) for _ in range(5))
    work_off()
    return max(day for day in days[:-1] if day.weekday() == calendar.TUESDAY)


def test_last_tuesdays_file_by_keyboard_alone_and_on_a_phone(tuesday, site, staff):
    page, keys = site.page, site.page.keyboard

    def press(*names):
        for name in names:
            keys.press(name)

    def assert_fetched(download):
        assert (download.suggested_filename, download.path().read_text()) == (f"titles-{tuesday.date()}.txt", "0 1")

    page.goto("/")
    expect(page.get_by_label("Username")).to_be_focused()
    keys.type(staff.username)
    press("Tab")
    keys.type(PASSWORD)
    press("Enter")
    page.wait_for_url("/")
    press("Tab", "Enter", "Tab")  # Skip to content, then the day.
    keys.type("tu")
    press("Tab", "Enter")
    expect(page.get_by_role("heading", name="1 job")).to_be_focused()
    with page.expect_download() as download:
        press("Tab", "Tab", "Enter")
    assert_fetched(download.value)
    site.check_accessibility()

    page.set_viewport_size({"width": 375, "height": 667})
    page.goto("/")
    page.get_by_role("button", name="Menu").click()
    site.go("Export manager")
    page.get_by_label("Day").select_option(label=f"Tuesday {tuesday.day} {tuesday:%B}")
    expect(page.get_by_role("link", name="A load")).to_have_count(0)
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("heading", name="1 job")).to_be_visible()
    link = page.get_by_role("link", name="Download")
    expect(link).to_be_in_viewport(ratio=1)
    assert link.bounding_box()["height"] >= 44
    with page.expect_download() as download:
        link.click()
    assert_fetched(download.value)
    site.check_accessibility()


def test_staff_open_the_export_manager_on_files_and_can_still_see_every_job(tuesday, client_for, staff, librarian):
    def listed(user, query=""):
        return {job.description for job in client_for(user).get(f"/jobs/{query}").context["page"]}

    assert listed(staff) == {"New titles"}
    assert listed(staff, "?files=") == listed(librarian) == {"New titles", "A load"}
