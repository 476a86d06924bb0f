"""A source whose first list is loaded. Its next, which was cut short, lies in the folder for Fetch now to find."""

import os
import time

from django.conf import settings

from accounts.models import User
from common.api import valid
from imports.sources.forms import SourceForm
from imports.sources.jobs import FetchSource
from imports.sources.models import Source
from jobs.waiting import wait

NAME = "Saltmouth University Press"
PLACES = ("Coastal", "Island", "Northern", "River", "Upland")
SUBJECTS = ("Archaeology", "Dialects", "Farming", "Folklore", "Geology", "Law", "Music", "Railways")
TITLES = [f"{place} {subject}" for place in PLACES for subject in SUBJECTS]
DAY = 24 * 3600


def load(admin: User) -> None:
    _deliver("Saltmouth_AllTitles_first.txt", TITLES, days_ago=30)
    given = {"name": NAME, "url": "saltmouth", "provider": NAME, "package": "Saltmouth Regional Studies"}
    form = SourceForm.with_changes(given | {"cron": "0 6 1 * *"}, Source.objects.filter(name=NAME).first(), admin)
    wait(FetchSource.start(valid(form).save(), admin))
    _deliver("Saltmouth_AllTitles_next.txt", TITLES[:16], days_ago=1)


def _deliver(name: str, titles: list[str], days_ago: int) -> None:
    path = settings.SOURCE_FOLDERS[0] / "saltmouth" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (f"{title}\ts{n}\t{1970 + n}\thttps://saltmouth.example/{n}\n" for n, title in enumerate(titles))
    path.write_text("publication_title\ttitle_id\tdate_first_issue_online\ttitle_url\n" + "".join(rows))
    os.utime(path, (then := time.time() - days_ago * DAY, then))
