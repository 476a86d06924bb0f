"""Users' files on their way to a worker."""

import shutil
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from accounts.models import User
from common.errors import InputError
from common.text import storable
from jobs import storage
from jobs.models import Upload


def store(source: Path | File[Any], user: User | None) -> Upload:
    """Keep a form's uploaded file, a ContentFile, or a file that a command was given."""
    name = Path(source.name or "upload").name
    draft = settings.SCRATCH_FOLDER / uuid4().hex
    key = storage.own(f"{storage.UPLOADS}/{draft.name}")
    try:
        size = source.stat().st_size if isinstance(source, Path) else source.size
        check_size(size)
        if isinstance(source, Path):
            shutil.copyfile(source, draft)
        elif isinstance(source, TemporaryUploadedFile):
            draft.hardlink_to(source.temporary_file_path())
        else:
            with draft.open("wb") as out:
                out.writelines(source.chunks())
        storage.backend().put(draft, key)
    except OSError as error:
        raise InputError(f"{name} could not be taken in: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
    return Upload.objects.create(name=storable(name), key=key, size=size, user=user)


def check_size(size: int) -> None:
    if size > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"The file is larger than the limit of {filesizeformat(settings.MAX_UPLOAD_BYTES)}.")


def use(upload_id: int) -> Upload:
    """Fetch an upload and put off its purge."""
    if not Upload.objects.filter(pk=upload_id).update(last_used_at=timezone.now()):
        raise InputError("The uploaded file has expired. Upload it again.")
    return Upload.objects.get(pk=upload_id)
