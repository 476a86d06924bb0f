from collections.abc import Iterator
from contextlib import contextmanager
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

from jobs.storage import CHUNK, StorageError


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
