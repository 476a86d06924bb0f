import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.http import content_disposition_header
from storages.backends.s3 import S3Storage

from common import bulk
from jobs.storage import CHUNK, StorageError

# Each ZIP that is being downloaded holds one.
MOST_CONNECTIONS = 250
# The answer to a HEAD request has no body to give the reason in.
REFUSALS = {"403": "its store refuses these credentials.", "404": "there is no bucket of that name."}
# The same on every host of an installation, and different in a database that was restored from a dump or moved.
DATABASE_IDENTITY = """
    SELECT concat_ws(' ', system_identifier, oid, current_setting('cluster_name'))
    FROM pg_control_system(), pg_database WHERE datname = current_database()
"""


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        # Many S3-compatible stores reject boto3's checksum trailers.
        client = Config(
            signature_version="s3v4",
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # Each thread holds a part in memory.
        transfer = TransferConfig(max_concurrency=4)
        super().__init__(client_config=client, transfer_config=transfer, querystring_expire=300, **options)

    @cached_property
    def root(self) -> str:
        """A folder for each installation, so that none lists or purges the files of another."""
        [(identity,)] = bulk.fetch(DATABASE_IDENTITY)
        return f"kbapp-{hashlib.sha256(identity.encode()).hexdigest()[:12]}/"

    @property
    def place(self) -> str:
        return f"s3://{self.bucket_name}/{self.root}"

    @cached_property
    def region(self) -> str:
        """Asked of the bucket. boto3 finds it for its own requests, but would sign a link for the wrong one."""
        impatient = Config(connect_timeout=10, read_timeout=10, retries={"total_max_attempts": 2})
        # A client of its own, since forked children must not share its sockets.
        with _reported(), closing(self._resource(self.region_name, impatient).meta.client) as client:
            headers = client.head_bucket(Bucket=self.bucket_name)["ResponseMetadata"]["HTTPHeaders"]
        return str(headers.get("x-amz-bucket-region") or client.meta.region_name)

    @cached_property
    def connection(self) -> Any:
        """One for the process. django-storages would build one, of several megabytes, in each web thread."""
        return self._resource(self.region, Config(max_pool_connections=MOST_CONNECTIONS))

    def _resource(self, region: str | None, config: Config) -> Any:
        return self._create_session().resource(
            "s3", region_name=region, endpoint_url=self.endpoint_url, config=self.client_config.merge(config)
        )

    def check(self) -> None:
        try:
            self.region  # noqa: B018 (asking for it is the check)
        except StorageError as error:
            code = error.__cause__.response["Error"]["Code"] if isinstance(error.__cause__, ClientError) else ""
            raise StorageError(
                f"The bucket {self.bucket_name} cannot be used: {REFUSALS.get(code, error.__cause__)}"
            ) from None

    def put(self, path: Path, key: str) -> None:
        with _reported(), path.open("rb") as file:
            self.save(key, File(file))

    def local_path(self, key: str, scratch: Path) -> Path:
        path = scratch / Path(key).name
        if not path.exists():
            with _reported():
                self.bucket.download_file(key, str(path), Config=self.transfer_config)
        return path

    def chunks(self, key: str) -> Iterator[bytes]:
        # open() would hold the whole object in memory.
        with _reported():
            yield from self.bucket.Object(key).get()["Body"].iter_chunks(CHUNK)

    def contents(self, folder: str) -> tuple[list[str], list[str]]:
        with _reported():
            folders, files = self.listdir(folder)
        return folders, files

    def remove(self, key: str) -> None:
        with _reported():
            self.delete(key)

    def download(self, request: HttpRequest, key: str, name: str) -> HttpResponseBase:
        disposition = content_disposition_header(True, name)
        return HttpResponseRedirect(self.url(key, parameters={"ResponseContentDisposition": disposition}))


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise StorageError(f"The storage bucket failed: {error}") from error
