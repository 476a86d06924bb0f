from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from lxml import html

from common import lock_timeout
from holdings.models import Holding
from tests.holdings.kbart.lists import journal, title_list
from tests.kbapp.library import Script


@pytest.mark.parametrize("way", ["page", "api"])
def test_a_save_of_a_title_that_a_job_has_locked_is_refused_and_can_be_sent_again(
    way, admin, api_for, client_for, monkeypatch
):
    monkeypatch.setattr(lock_timeout, "SECONDS", 0.2)
    api, browser = api_for(admin), client_for(admin)
    titles = title_list(journal("Tides", "0028-0836")).encode()
    Script(api).upload("kbart-loads", "list.txt", titles, provider="Press", package="Journals")
    title = Holding.objects.get()
    page = f"/holdings/{title.pk}/edit/"
    [form] = html.fromstring(browser.get(page).text).xpath("//main//form")
    change = {"coverage_statement": "Some issues"}

    def save():
        try:
            if way == "page":
                return browser.post(page, dict(form.form_values()) | change)
            return api.patch(f"/api/holdings/{title.pk}", change, "application/json")
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as colleague, transaction.atomic():
        Holding.objects.select_for_update().get()
        refused = colleague.submit(save).result(timeout=60)

    assert (refused.status_code, lock_timeout.BUSY in refused.text) == (400, True)
    assert "Some issues" not in api.get(f"/api/holdings/{title.pk}").text
    save()
    assert "Some issues" in api.get(f"/api/holdings/{title.pk}").text
