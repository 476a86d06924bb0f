"""Checks of the database, Redis and storage at the start. Each names the cause in one line."""

from django.conf import settings
from django.core.management import CommandError
from django.db import NotSupportedError, connection
from redis import Redis, RedisError
from redis.exceptions import NoPermissionError

from common import bulk
from jobs import storage

OLDEST_REDIS = (6, 2)
# Named like those of the workers, so that the same access rules apply.
CHANNEL, KEY = "rq:pubsub:check", "rq:check"

RIGHTS = """
    SELECT quote_ident(current_user), quote_ident(current_database()), current_setting('server_encoding'),
           has_schema_privilege(current_schema(), 'CREATE') AND has_database_privilege(current_database(), 'TEMP'),
           (SELECT relowner::regrole::text FROM pg_class
            WHERE oid = to_regclass('django_migrations') AND NOT pg_has_role(relowner, 'USAGE'))
"""


def check_database() -> None:
    try:
        [(role, name, encoding, may_create, other_owner)] = bulk.fetch(RIGHTS)
    except NotSupportedError as error:
        raise CommandError(f"The database cannot be used: {error}") from None
    if encoding != "UTF8":
        raise CommandError(
            f"The database {name} is in {encoding}, not UTF-8. "
            f"Make one with: CREATE DATABASE new_name OWNER {role} ENCODING 'UTF8' TEMPLATE template0"
        )
    if other_owner:
        raise CommandError(
            f"The role {role} does not own the tables in the database {name}. "
            f"Connect as {other_owner}, or run there: REASSIGN OWNED BY {other_owner} TO {role}"
        )
    if not may_create:
        raise CommandError(
            f"The role {role} may not make tables in the database {name}. "
            f"Make it the owner: ALTER DATABASE {name} OWNER TO {role}"
        )


def has_tables() -> bool:
    return "django_migrations" in connection.introspection.table_names()


def check_queue_and_storage() -> None:
    check_redis(settings.REDIS_URL)
    try:
        storage.backend().check()
    except storage.StorageError as error:
        raise CommandError(error) from None


def check_redis(url: str) -> None:
    try:
        # Protocol 2, since a server older than 6.0 would refuse the greeting of protocol 3 before telling its version.
        with Redis.from_url(url, protocol=2, retry=None, socket_timeout=10, socket_connect_timeout=10) as client:
            _check_redis_version(str(client.info("server")["redis_version"]))
            client.delete(KEY)
            _check_channels(client)
    except (RedisError, ValueError) as error:
        raise CommandError(f"Redis cannot be used: {error}") from None


def _check_redis_version(version: str) -> None:
    if tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
        raise CommandError(f"Redis {version} is too old. kbapp needs {'.'.join(map(str, OLDEST_REDIS))} or later.")


def _check_channels(client: Redis) -> None:
    try:
        client.pubsub_channels(CHANNEL)
        with client.pubsub() as listener:
            listener.subscribe(CHANNEL)
            listener.get_message(timeout=10)
    except NoPermissionError:
        raise CommandError(
            "Redis denies this user the channels that workers listen on. Allow them: ACL SETUSER name &rq:* +@pubsub"
        ) from None
