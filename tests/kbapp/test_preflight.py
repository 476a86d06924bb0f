"""What is wrong with an outside service is named at the start, in one line."""

import psutil
import pytest
from django.core.management import CommandError
from redis import Redis

from kbapp import preflight
from kbapp.services import memory, postgres
from tests.kbapp import outside
from tests.kbapp.installation import Installation

MB = 2**20


@pytest.fixture
def guest(db):
    with postgres.connect() as server:
        server.execute("CREATE ROLE guest LOGIN")
        yield "guest"
        server.execute("DROP ROLE guest")


@pytest.fixture
def refusal(settings, tmp_path):
    def of(command, *url):
        host = Installation(tmp_path, DATABASE_URL=outside.database_url(*url), REDIS_URL=settings.REDIS_URL)
        result = host.run(*command.split(), check=False)
        assert result.returncode == 1
        return result.stderr

    return of


def test_a_role_that_does_not_own_the_database(guest, refusal):
    with outside.empty_database() as name, postgres.connect() as server:
        server.execute(f"REVOKE TEMP ON DATABASE {name} FROM PUBLIC")  # PostgreSQL 14 lets anyone make tables.
        assert refusal("worker", name, guest) == (
            f"The role guest may not make tables in the database {name}. "
            f"Make it the owner: ALTER DATABASE {name} OWNER TO guest\n"
        )
    assert refusal("worker", "kbapp", guest).startswith("The role guest does not own the tables in the database kbapp.")


def test_a_database_that_is_not_utf_8(db, refusal):
    with outside.empty_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0") as name:
        assert refusal("worker", name) == (
            f"The database {name} is in LATIN1, not UTF-8. "
            "Make one with: CREATE DATABASE new_name OWNER kbapp ENCODING 'UTF8' TEMPLATE template0\n"
        )


def test_an_empty_database_is_not_backed_up_or_given_anothers_files(db, refusal, tmp_path):
    with outside.empty_database() as name:
        assert refusal(f"backup {tmp_path}/b.zip", name).startswith(
            f"There is no kbapp installation in the database {name}. Set DATABASE_URL"
        )
        (tmp_path / "files" / "upload").touch()
        assert refusal("scheduler", name).startswith(f"The database is empty, but {tmp_path}/files holds")


@pytest.fixture
def redis_user(db, settings):
    """The address of the tests' Redis, as a user with these rules."""
    with Redis.from_url(settings.REDIS_URL) as server:

        def url(rules):
            server.execute_command("ACL", "SETUSER", "guest", "reset", "resetchannels", "on", ">secret", *rules.split())
            return settings.REDIS_URL.replace("://", "://guest:secret@")

        yield url
        server.acl_deluser("guest")


def test_a_redis_that_denies_channels(redis_user, tmp_path):
    preflight.check_redis(redis_user("~rq:* +@all &rq:*"))
    host = Installation(tmp_path, DATABASE_URL=outside.database_url(), REDIS_URL=redis_user("~* +@all"))

    assert host.run("worker", check=False).stderr == (
        "Redis denies this user the channels that workers listen on. Allow them: ACL SETUSER name &rq:* +@pubsub\n"
    )


def test_a_redis_that_denies_keys_or_is_not_there(redis_user, tmp_path):
    for url, cause in (
        (redis_user("~other:* +@all &*"), "no permissions"),
        (f"unix://{tmp_path}/none", "No such file"),
    ):
        with pytest.raises(CommandError, match=f"(?i)^Redis cannot be used: .*{cause}"):
            preflight.check_redis(url)


@pytest.mark.parametrize("version", ["5.0.14", "6.0.16"])
def test_a_redis_that_is_too_old(db, settings, monkeypatch, version):
    monkeypatch.setattr(Redis, "info", lambda *_: {"redis_version": version})

    with pytest.raises(CommandError, match=f"^Redis {version} is too old. kbapp needs 6.2 or later.$"):
        preflight.check_redis(settings.REDIS_URL)


@pytest.mark.parametrize(
    ("membership", "limits", "allowed"),
    [
        ("0::/", {"memory.max": 512 * MB}, 512 * MB),
        ("0::/a.slice/kb", {"a.slice/kb/memory.max": "max", "a.slice/memory.max": 300 * MB}, 300 * MB),
        ("0::/kb", {"kb/memory.max": 512 * MB, "kb/memory.high": 400 * MB}, 400 * MB),
        ("5:cpu:/\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": 256 * MB}, 256 * MB),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, psutil.virtual_memory().total),
    ],
    ids=["a container", "a slice above", "a throttle", "cgroup v1", "no limit"],
)
def test_the_memory_allowed_is_the_least_limit(tmp_path, membership, limits, allowed):
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")

    assert memory.allowed_bytes(tmp_path) == allowed


def test_the_private_postgres_is_sized_by_the_memory_allowed(db, settings, monkeypatch):
    settings.POSTGRES_OPTIONS = {}
    monkeypatch.setattr(memory, "allowed_bytes", lambda: 1536 * MB)

    options = postgres._options()

    assert [options[name] for name in ("shared_buffers", "work_mem", "wal_buffers")] == ["256MB", "12MB", "48MB"]
