"""Under imports, edits, undos, late commits and failed deliveries, each consumer ends with exactly the current data."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

from django.core.files.base import ContentFile
from django.db import DEFAULT_DB_ALIAS, connections
from django.test import Client

from benchmarks.year import comparing, consumers
from benchmarks.year.model import Model
from benchmarks.year.vendors import Vendors
from common import bulk
from jobs.models import Job
from tests.imports.support import run_import, run_undo
from tests.support import work_off

SEED = 1
SUPPLIERS, PACKAGES = ["PressA", "PressB"], ["Arts", "Sciences"]
HAS_WRITTEN_ITEMS = """
    SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'
    AND relation IN ('catalog_record'::regclass, 'holdings_holding'::regclass)
"""


class Library:
    """Does each thing to kbapp and to the model."""

    def __init__(self, api, folder, chance):
        self.api, self.folder, self.chance, self.model = api, folder, chance, Model()
        self.vendors = Vendors(self.model, chance)
        self.discovery, self.saved_bibs = self.inbox("bibs", "marc", consumers.marc_changes)
        self.resolver, self.saved_titles = self.inbox("holdings", "kbart", consumers.kbart_changes)
        self.bib_harvester = self.harvester("bibs", comparing.lines_of)
        self.title_harvester = self.harvester("holdings", consumers.name_and_link)

    def call(self, method, path, **fields):
        response = getattr(self.api, method)(f"/api{path}", fields, content_type="application/json")
        assert response.status_code < 300, response.content
        return response.json()

    def inbox(self, items, format, read):
        inbox, stream = (
            consumers.Inbox(self.folder / items, read),
            self.call("post", "/streams", name=items, items=items),
        )
        destination = self.call("put", f"/streams/{stream['id']}/destination", url=items, format=format)
        return inbox, destination["saved_export"]

    def harvester(self, items, keep):
        address = self.call("post", "/oai-feeds", name=items, items=items)["address"]
        return consumers.Harvester(lambda arguments: Client().get(address, arguments).getvalue(), keep)

    def import_records(self):
        supplier, complete = self.chance.choice(SUPPLIERS), self.chance.random() < 0.5
        run_import(self.vendors.records(supplier, complete=complete), record_set=supplier, complete=complete)

    def change_headings(self):
        run_import(self.vendors.authorities(new=0, renamed=2))

    def load_titles(self):
        package = self.chance.choice(PACKAGES)
        file = ContentFile(self.vendors.title_list(package), "titles.txt")
        assert self.api.post("/api/kbart-loads", {"file": file, "provider": "Press", "package": package}).json()["id"]
        work_off()

    def suppress(self):
        works = self.vendors.take((work for work, bib in self.model.bibs.items() if bib.copies), 5)
        edit = self.model.edit(works, is_suppressed=True)
        job = self.call("post", "/edits", ids=[f"(OCoLC){work.oclc}" for work in works], operation="suppress")
        return work_off(Job(pk=job["id"])), edit

    def suppress_and_undo(self):
        job, edit = self.suppress()
        self.serve()
        run_undo(job)
        self.model.undo(edit)

    def import_and_undo(self):
        job = run_import(self.vendors.wrong_records("Trial"), record_set="Trial")
        self.serve()
        run_undo(job)

    def serve(self):
        for saved in (self.saved_bibs, self.saved_titles):
            self.call("post", f"/saved-exports/{saved}/run")
        work_off()
        for inbox in (self.discovery, self.resolver):
            inbox.take_files()
        for harvester in (self.bib_harvester, self.title_harvester):
            harvester.harvest()

    def fail_to_deliver(self):
        aside = self.folder.rename(self.folder.with_suffix(".down"))
        self.folder.touch()
        self.serve()
        self.folder.unlink()
        aside.rename(self.folder)

    @contextmanager
    def committing_late(self):
        """The consumers are served between the first write and its commit, in a later second than the write."""
        connection, served = connections[DEFAULT_DB_ALIAS], []

        def commit(real=connection.commit):
            if not served and bulk.fetch(HAS_WRITTEN_ITEMS):
                time.sleep(1 - time.time() % 1)
                with ThreadPoolExecutor(1) as other:
                    served.append(other.submit(self.serve))
                    other.submit(connections.close_all)
            real()

        with patch.object(connection, "commit", commit):
            yield
        served[0].result()

    def check(self):
        self.serve()
        bibs, titles = sorted(self.model.bib_records()), sorted(self.model.readable_titles())
        assert sorted(self.discovery.copy.values()) == bibs
        assert sorted(self.bib_harvester.copy.values()) == bibs
        assert sorted(self.resolver.copy.values()) == titles
        assert sorted(self.title_harvester.copy.values()) == sorted((t.publication_title, t.title_url) for t in titles)


def test_each_consumer_ends_with_the_current_data(api_for, admin, settings, tmp_path):
    settings.DESTINATION_FOLDERS, settings.OAI_PAGE_SIZE = [tmp_path / "out"], 20
    chance = random.Random(SEED)
    library = Library(api_for(admin), tmp_path / "out", chance)
    run_import(library.vendors.authorities(new=6, renamed=0))
    library.import_records()
    library.load_titles()
    writes = [library.import_records, library.load_titles, library.change_headings, library.suppress]
    steps = [(write, then) for write in writes for then in (library.fail_to_deliver, None)]
    steps += [(write, library.check) for write in (library.suppress_and_undo, library.import_and_undo)]

    for write, then in chance.sample(steps, len(steps)):
        library.vendors.taken.clear()
        if then:
            write()
            then()
        else:
            with library.committing_late():
                write()
            library.check()

    library.check()
    assert Job.objects.filter(kind="deliver", status="failed").exists()
