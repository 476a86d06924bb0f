"""The files directly under a prefix."""

from collections.abc import Generator, Iterator
from contextlib import closing
from http import HTTPStatus
from typing import BinaryIO

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore import UNSIGNED, exceptions
from botocore.config import Config

from transfers import addresses
from transfers.errors import PassingError, TransferError
from transfers.remote import CHUNK, Remote, RemoteFile


class S3(Remote):
    is_atomic = True
    faults = (exceptions.BotoCoreError, exceptions.ClientError, Boto3Error)

    def open(self) -> None:
        location, given = self.location, self.location.credentials
        if location.endpoint:
            addresses.resolve(addresses.split(location.endpoint).hostname or "")
        config = Config(
            # With no key of its own it signs nothing, so this host's credentials are never looked for or lent.
            signature_version="s3v4" if given.username else UNSIGNED,
            connect_timeout=location.timeout,
            read_timeout=location.timeout,
            retries={"total_max_attempts": 2},
            proxies={},
            ignore_configured_endpoint_urls=True,
        )
        self.client = boto3.Session().client(
            "s3",
            endpoint_url=location.endpoint or None,
            region_name=location.region or "us-east-1",
            aws_access_key_id=given.username,
            aws_secret_access_key=given.password,
            config=config,
        )
        self.prefix = f"{self.path.strip('/')}/".lstrip("/")

    def _list(self) -> Iterator[RemoteFile]:
        key = self.prefix.rstrip("/")
        if key and not self.path.endswith("/"):
            first = self.client.list_objects_v2(Bucket=self.host, Prefix=key, MaxKeys=1).get("Contents", ())
            if any(each["Key"] == key for each in first):
                self.only = key.rpartition("/")[2]
                self.prefix = key.removesuffix(self.only)
        pages = self.client.get_paginator("list_objects_v2")
        for page in pages.paginate(Bucket=self.host, Prefix=self.prefix + self.only, Delimiter="/"):
            for each in page.get("Contents", ()):
                yield RemoteFile(
                    each["Key"].removeprefix(self.prefix), each["Size"], each["LastModified"], each["ETag"]
                )

    def _read(self, file: RemoteFile) -> Generator[bytes, None, None]:
        found = self.client.get_object(Bucket=self.host, Key=self.prefix + file.name, IfMatch=file.version)
        with closing(found["Body"]) as body:
            yield from body.iter_chunks(CHUNK)

    def _put(self, source: BinaryIO, size: int, name: str) -> None:
        # Without threads, so that an exception from reading the source reaches the caller.
        self.client.upload_fileobj(source, self.host, self.prefix + name, Config=TransferConfig(use_threads=False))

    def _remove(self, name: str) -> None:
        self.client.delete_object(Bucket=self.host, Key=self.prefix + name)

    def _explain(self, error: Exception) -> TransferError:
        if isinstance(error, exceptions.ParamValidationError):
            return TransferError(f"{self.host} cannot be the name of a bucket.")
        if not isinstance(error, exceptions.ClientError):
            return super()._explain(error)
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        is_passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.PRECONDITION_FAILED
        answer = f"The bucket {self.host} answered {status} {self.redacted(error.response['Error'].get('Code', ''))}."
        return PassingError(answer) if is_passing else TransferError(answer)
