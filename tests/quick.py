"""A pytest plugin that marks the subset for `./run test -m quick`, which should take under two minutes on two cores."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent

# For each app, the files that cover its main path. `pages` stands for test_pages.py.
FILES = {
    "accounts": "sign_in token_api",
    "catalog": "keys mapping pages search store",
    "catalog/edits": "batch pruning rules",
    "catalog/instances": "editing loading",
    "catalog/linking": "correcting resolving rewriting",
    "catalog/marc": "formats iso2709 stored",
    "catalog/search": "query",
    "changes": "journal service",
    "common": "lists paging spreadsheet tables text",
    "exports/eholdings": "api csv kbart marc xlsx",
    "exports/feeds": "destinations exporting pulling saved",
    "exports/folio": "api layout",
    "exports/marc": "export_marc id_lists",
    "exports/oai": "changes protocol",
    "exports/overlap": "overlap",
    "holdings": "api coverage history loading local_data pages search",
    "holdings/holdingsiq": "deltas sync",
    "holdings/kbart": "loading reading values",
    "imports": "actions dry_run_and_undo matching",
    "imports/profiles": "merging pages",
    "imports/sources": "marc",
    "jobs": "export_manager runner scheduler",
    "kbapp": "access api mail menu",
    "transfers": "servers",
}
PATHS = {TESTS / folder / f"test_{name}.py" for folder, names in FILES.items() for name in names.split()}
# A test that uses one of these starts other programs, or reads large files.
SLOW_FIXTURES = {"chromium", "kbapp", "shared_data", "web_server", "workers"}


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: in the subset that tests/quick.py lists")


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path in PATHS and SLOW_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker("quick")
