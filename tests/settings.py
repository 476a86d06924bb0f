"""The real settings, over a throwaway data folder. Commands that a test starts inherit it."""

import os
import secrets
import tempfile

_home = f"TEST_HOME_{os.environ.get('PYTEST_XDIST_WORKER', 'main')}"
os.environ.setdefault(_home, f"{tempfile.gettempdir()}/kbapp-test-{secrets.token_hex(6)}")
for _name in [name for name in os.environ if name.startswith(("KBAPP_", "AWS_", "DATABASE_URL", "REDIS_URL"))]:
    del os.environ[_name]
os.environ.update(
    KBAPP_HOME=os.environ[_home],
    KBAPP_SECRET_KEY="a key for tests",
    KBAPP_TIME_ZONE="America/New_York",
    KBAPP_JOB_LEASE_SECONDS="5",
    KBAPP_WORKERS="2",
    KBAPP_POSTGRES_OPTIONS="fsync=off,shared_buffers=128MB",
    # Whatever a test forgets, boto3 asks no instance metadata service for credentials.
    AWS_EC2_METADATA_DISABLED="true",
    # Playwright keeps an event loop running in the thread that the tests query from.
    DJANGO_ALLOW_ASYNC_UNSAFE="1",
)

from kbapp.settings import *  # noqa: E402, F403
