"""A saved export with a destination, driven through the API."""

import csv
import io
from datetime import timedelta

from django.db.models import F

from jobs.models import Job, JobFile
from jobs.purging import purge
from tests.kbapp.library import Script
from tests.support import work_off


class Saved(Script):
    def __init__(self, client, job, name="Link resolver", **options):
        super().__init__(client)
        saved = super().send("saved-exports", job=job.pk, name=name, **options)
        self.id, self.stream, self.path = saved["id"], saved["stream"], f"saved-exports/{saved['id']}"

    def to(self, **destination):
        return self.send(f"{self.path}/destination", "put", **destination)

    def run(self):
        return self.send(f"{self.path}/run")

    def retry(self):
        return work_off(Job(pk=self.client.post(f"/api/{self.path}/deliveries/retry").json()["id"]))

    def again(self, number):
        response = self.client.post(f"/api/{self.path}/deliveries/{number}/again")
        work_off()
        return response.json()

    @property
    def destination(self):
        return self.get(f"{self.path}/destination")

    @property
    def states(self):
        return [each["state"] for each in reversed(self.get(f"{self.path}/deliveries")["items"])]

    @property
    def pending(self):
        return sum(self.get(f"streams/{self.stream}/pending").values())


def changes(content):
    return [(row["Change"], row["Title Name"]) for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))]


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def a_year_passes():
    year = timedelta(days=365)
    Job.objects.update(ended_at=F("ended_at") - year)
    JobFile.objects.update(released_at=F("released_at") - year)
    purge()
