import os
import time

from common.api import valid
from imports.sources import overview
from imports.sources.forms import SourceForm
from imports.sources.jobs import FetchSource
from tests.support import work_off

HOUR = 3600


def add(url, name="Vendor", **fields):
    target = {} if fields.keys() & {"profile", "rules", "kind"} else {"provider": "Press", "package": name}
    return valid(SourceForm.with_changes({"name": name, "url": str(url), **target, **fields}, None, None)).save()


def deliver(path, content, hours_ago=30):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (then := time.time() - hours_ago * HOUR, then))


def fetch(source, **options):
    return work_off(FetchSource.start(source, source.schedule.owner, **options))


def counts(job):
    return {name: count for name, count in job.outcomes.items() if count}


def states(source):
    return list(source.arrivals.order_by("pk").values_list("name", "state"))


def standing(source):
    return overview.sources().get(pk=source.pk).standing
