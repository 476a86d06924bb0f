import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.files.storage import FileSystemStorage
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase

from jobs.storage import CHUNK, UPLOADS, StorageError

BYTE_RANGE = re.compile(r"bytes=(\d{1,18})?-(\d{1,18})?")


class FolderStorage(FileSystemStorage):
    root = ""

    @property
    def place(self) -> str:
        return str(self.location)

    def check(self) -> None:
        if not os.access(self.location, os.W_OK | os.X_OK):
            raise StorageError(f"This user may not write in {self.location}.")

    def put(self, path: Path, key: str) -> None:
        target = Path(self.path(key))
        with _reported():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)
            for written in (target, target.parent, target.parent.parent):
                descriptor = os.open(written, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def local_path(self, key: str, scratch: Path) -> Path:
        with _reported():
            return Path(self.path(key)).resolve(strict=True)

    def chunks(self, key: str) -> Iterator[bytes]:
        with _reported(), self.open(key) as file:
            yield from file.chunks(CHUNK)

    def contents(self, folder: str) -> tuple[list[str], list[str]]:
        with _reported():
            return self.listdir(folder) if self.exists(folder) else ([], [])

    def remove(self, key: str) -> None:
        with _reported():
            self.delete(key)
        if not key.startswith(UPLOADS):  # Uploads share one folder, which a put() may be about to use.
            with suppress(OSError):
                Path(self.path(key)).parent.rmdir()

    def download(self, request: HttpRequest, key: str, name: str) -> HttpResponseBase:
        with _reported():
            size = self.size(key)
        version = f'"{Path(key).name}"'
        wanted = _wanted_range(request, version, size)
        if wanted is not None and not wanted:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        file = Path(self.path(key)).open("rb")  # noqa: SIM115 (the response closes it)
        response = FileResponse(
            file, as_attachment=True, filename=name, headers={"Accept-Ranges": "bytes", "ETag": version}
        )
        if wanted:
            file.seek(wanted.start)
            blocks = range(wanted.start, wanted.stop, CHUNK)
            response.streaming_content = (file.read(min(CHUNK, wanted.stop - start)) for start in blocks)
            response.status_code = 206
            response["Content-Length"] = len(wanted)
            response["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
        return response


def _wanted_range(request: HttpRequest, version: str, size: int) -> range | None:
    """The one range of bytes asked for, or None for the whole file."""
    asked = BYTE_RANGE.fullmatch(request.headers.get("Range", ""))
    if not asked or not any(asked.groups()) or request.headers.get("If-Range", version) != version:
        return None
    first, last = asked.groups()
    if first is None:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"The server's file storage failed: {error.strerror}.") from error
