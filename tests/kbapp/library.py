"""A small library with one of everything, made through the API."""

from django.core.files.uploadedfile import SimpleUploadedFile

from holdings.models import Holding
from jobs.models import Job
from tests.catalog.records import authority, bib
from tests.holdings.kbart.lists import journal, title_list
from tests.imports.support import marc
from tests.support import work_off


class Script:
    """An API client that expects success, and sees each job through."""

    def __init__(self, client):
        self.client = client

    def get(self, path):
        return self._answer(self.client.get(f"/api/{path}"))

    def send(self, path, method="post", **body):
        return self._answer(getattr(self.client, method)(f"/api/{path}", body, content_type="application/json"))

    def upload(self, path, name, content, **fields):
        return self._answer(self.client.post(f"/api/{path}", {"file": SimpleUploadedFile(name, content), **fields}))

    def _answer(self, response):
        assert response.status_code < 300, response.text
        if response.status_code == 202:
            job = work_off(Job(pk=response.json()["id"]))
            assert job.is_completed, job.error
            return job
        return response.json() if response.content else None


def fill(script, text="Études", file_name="list.txt"):
    """Every name, title and note is `text`, as far as its format allows."""
    line = text.replace("\n", " ")
    titles = title_list(journal(line, "1777-537X"), journal("Other", "0028-0836", date_first_issue_online=line))
    for package in (line, "Second"):
        script.upload("kbart-loads", file_name, titles.encode(), provider=line, package=package)
    records = [
        authority("001 a1", "010   $an79021164", f"100 1 $a{line}"),
        bib("001 b1", f"100 1 $a{line}", f"245 10$a{line}"),
    ]
    script.upload("imports", file_name, marc(records))
    package, holding = Holding.objects.filter(print_identifier="1777-537X").values_list("package", "pk").earliest("pk")
    for owner in (f"packages/{package}", f"holdings/{holding}"):
        script.send(f"{owner}/notes", title=line, content=text)
    script.send("agreements", name=line, start_date="2027-01-01")
    script.send("instances", title=line)
    script.send("streams", name=line, items="holdings")
    script.send("exports/eholdings/field-sets", name=line, title_fields="all")
    script.send("marc-export-profiles", name=line)
    script.send("oai-feeds", name=line, profile=line)
    export = script.send("exports/eholdings", packages=[package])
    script.send("saved-exports", name=line, job=export.pk)
    return package, holding
