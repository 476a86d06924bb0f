"""The work that is interrupted, the data that it starts from, and what it must leave behind."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command

from catalog.marc import stored
from catalog.marc.record import BIB_LEADER, Record, data_content
from common import bulk
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Simulator
from imports.profiles.stock import DEFAULT
from jobs import storage
from jobs.models import Job
from kbapp import home
from kbapp.drills.ground import Failure, Ground

AUTHORITY_LEADER = "00000nz  a2200000n  4500"
RECORDS, HOLDINGS, AUTHORS = 6000, 12_000, 200

RECORDS_FILE, IDS_FILE = home.SCRATCH / "records.mrc", home.SCRATCH / "ids.csv"
DELIVERED = settings.DESTINATION_FOLDERS[0] / "discovery"
WORK: dict[str, tuple[object, ...]] = {
    "import": ("import_marc", RECORDS_FILE),
    "sync": ("sync_holdings", "Simulator"),
    "csv-export": ("export_package", "Journals"),
    "marc-export": ("export_marc", "--ids", IDS_FILE),
    "change-feed": ("export_changes", "Everything"),
    "delivery": ("deliver", "Discovery"),
    "fetch": ("fetch_source", "Vendor"),
}

# Without ids and times, which an interrupted run may rightly change.
DATA = {
    "records": "SELECT digest, version, deleted, label FROM catalog_record",
    "old versions": "SELECT digest, version FROM catalog_recordversion",
    "match keys": "SELECT key, digest FROM catalog_matchkey JOIN catalog_record ON id = record_id",
    "search words": "SELECT words::text, digest FROM catalog_searchentry JOIN catalog_record ON id = record_id",
    "holdings": "SELECT name, h.key, digest, own_version, h.withdrawn FROM holdings_holding h"
    " JOIN holdings_package p ON p.id = package_id",
    "stream markers": "SELECT stream_id, item_id, version, retired FROM changes_marker",
    "deliveries": "SELECT number, state, names FROM destinations_delivery",
    "fetched files": "SELECT name, digest, state FROM sources_arrival",
    "imports": "SELECT params->>'file' FROM jobs_job WHERE kind = 'import_marc' AND status = 'successful'",
}
# File names and manifests hold the time and the job's id, which starts here so that it can be told from data.
FIRST_JOB = 987_600
PARTICULAR = re.compile(rb"\d{4}(_\d\d){5}|9876\d\d")


def prepare(ground: Ground, simulator: Simulator, source_url: str) -> None:
    """Load a first state, and leave the changes that the drills will bring in."""
    bulk.execute(f"ALTER TABLE jobs_job ALTER id RESTART {FIRST_JOB}")
    titles = home.SCRATCH / "titles.txt"
    rows = (f"Journal of Topic {number}\tj{number}\t{1900 + number % 120}\n" for number in range(4 * HOLDINGS))
    titles.write_text("publication_title\ttitle_id\tdate_first_issue_online\n" + "".join(rows))
    _write_records([*_authorities(renamed=0), *_bibs(range(RECORDS), edition=1)])
    os.environ["HOLDINGSIQ_API_KEY"] = API_KEY
    with Path(os.devnull).open("w") as quiet:
        call_command("add_connection", "Simulator", url=simulator.url, customer=CUSTOMER_ID, stdout=quiet)
        call_command("create_stream", "Everything", items="holdings", stdout=quiet)
        call_command("create_stream", "Discovery", items="holdings", stdout=quiet)
        packing = {"pattern": "{number}", "compression": "gzip"}
        call_command("set_destination", "Discovery", url=str(DELIVERED), format="csv", **packing, stdout=quiet)
        call_command("add_source", "Vendor", url=source_url, profile=DEFAULT, cron="", stdout=quiet, stderr=quiet)
    for command in (
        ("load_kbart", titles, "--provider", "Press", "--package", "Journals"),
        WORK["import"],
        WORK["sync"],
    ):
        job = ground.wait(ground.submit(str(command[0]), *command[1:]))
        if not job.is_completed:
            raise Failure(f"The starting data did not load: {job.error}")
    with simulator.lock:
        simulator.vendor.drift(HOLDINGS // 4)
    # Some of each: unchanged, updated and new bibs, and headings whose change corrects other bibs.
    changed = _bibs(range(RECORDS // 2, RECORDS * 2), edition=2)
    _write_records([*_bibs(range(RECORDS // 4), edition=1), *changed, *_authorities(renamed=AUTHORS // 4)])
    IDS_FILE.write_text("".join(f"b{number * 7 % (RECORDS + 50)}\n" for number in range(RECORDS + 100)))


def outcome(job: Job) -> dict[str, Any]:
    """What must be the same however the job was disturbed."""
    found = {
        name: bulk.fetch(f"SELECT count(*), md5(string_agg(r::text, '' ORDER BY r::text)) FROM ({query}) r")
        for name, query in DATA.items()
    }
    files = []
    for file in job.downloads:
        content = b"".join(storage.backend().chunks(file.key))
        if (hashlib.sha256(content).hexdigest(), len(content)) != (file.sha256, file.size):
            raise Failure(f"{file.name} is not what the job says it is.")
        files.append(
            (PARTICULAR.sub(b"", file.name.encode()), hashlib.sha256(PARTICULAR.sub(b"", content)).hexdigest())
        )
    delivered = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in DELIVERED.iterdir()}
    return {**found, "files": files, "delivered files": delivered}


def _author(number: int, *, renamed: bool = False) -> tuple[str, str]:
    dates = "1900-1999" if renamed else "1900-"
    return "100", data_content("1 ", [("a", f"Writer{number}, Ann,"), ("d", dates)])


def _authorities(renamed: int) -> Iterable[Record]:
    for number in range(AUTHORS):
        lccn = ("010", data_content("  ", [("a", f"n {80_000_000 + number}")]))
        yield Record(AUTHORITY_LEADER, [("001", f"a{number}"), lccn, _author(number, renamed=number < renamed)])


def _bibs(numbers: range, edition: int) -> Iterable[Record]:
    for number in numbers:
        title = ("245", data_content("10", [("a", f"A history of place {number}")]))
        statement = ("250", data_content("  ", [("a", f"Edition {edition}")]))
        yield Record(BIB_LEADER, [("001", f"b{number}"), ("003", "Drill"), _author(number % AUTHORS), title, statement])


def _write_records(records: Iterable[Record]) -> None:
    RECORDS_FILE.write_bytes(b"".join(map(stored.encode, records)))
