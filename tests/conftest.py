"""Fixtures for every test. Each test process has its own PostgreSQL and Redis, as a user would."""

import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import hypothesis
import pytest
from django.contrib.auth.hashers import make_password
from django.test import Client

from accounts.models import Role, Token, User
from common.env import HOME
from jobs import dispatch
from kbapp import home, schema, services
from tests.support import PASSWORD, ROOT, empty_database, running, signed_in_client, work_off

pytest_plugins = ["tests.browser", "tests.quick"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    home.create()
    with services.running():
        with django_db_blocker.unblock():
            schema.migrate()
        yield
    shutil.rmtree(HOME)


@pytest.fixture
def db(django_db_setup, django_db_blocker):
    """Commits are real, since workers and heartbeats have their own connections. Emptied afterwards."""
    with django_db_blocker.unblock():
        yield
        empty_database()
    dispatch.queue(dispatch.SMALL).connection.flushall()


@pytest.fixture
def shared_data() -> Path:
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The public sample files are not beside this checkout, in ../shared/data.")
    return folder


@cache
def _hashed_password():
    return make_password(PASSWORD)


def _user_fixture(role):
    @pytest.fixture
    def user(db):
        return User.objects.create(username=role.name.lower(), role=role, password=_hashed_password())

    return user


staff = _user_fixture(Role.STAFF)
librarian = _user_fixture(Role.LIBRARIAN)
cataloguer = _user_fixture(Role.CATALOGUER)
admin = _user_fixture(Role.ADMIN)


@pytest.fixture
def client_for(db):
    """client_for(librarian) is a signed-in test client."""
    return signed_in_client


@pytest.fixture
def api_for(db):
    """api_for(admin) is a test client that sends that user's token."""
    return lambda user: Client(headers={"Authorization": f"Bearer {Token.issue(user, 'Tests')}"})


@pytest.fixture
def work(db):
    """work(job) runs every queued job in this process, through the real runner, and returns the job refreshed."""
    return work_off


@pytest.fixture
def workers(db):
    """Real RQ workers and the scheduler. Use jobs.waiting.wait(job) with them."""
    with running("worker", "--with-scheduler") as process:
        yield process


@pytest.fixture
def kbapp(db):
    """Runs a command on this test's database. With --json, the result's `json` is what it printed."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "kbapp", *map(str, arguments)]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300, **options)
        result.json = json.loads(result.stdout) if "--json" in arguments and result.stdout else None
        return result

    return run


def pytest_make_parametrize_id(val, argname):
    """A file's bytes make a useless name, and a gzip's hold the time, on which parallel workers would disagree."""
    return argname if isinstance(val, bytes) else None
