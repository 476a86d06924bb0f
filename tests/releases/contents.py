"""Everything that an installation holds, read through the current code. Runs inside that installation."""

import hashlib
import json

from django.apps import apps
from django.conf import settings
from django.test import Client

from accounts.models import User
from catalog.edits.jobs import start_undo
from catalog.linking import review
from catalog.models import Record, RecordVersion
from changes.models import Stream
from changes.service import count_changes
from common import secrets
from exports.eholdings.management.commands.export_package import Command as ExportPackage
from holdings.holdingsiq.models import Connection
from holdings.models import Package
from jobs import storage
from jobs.models import Job, JobFile, Upload
from tests.catalog.records import lines_of
from tests.support import files_of, work_off

FIELDS = "titleName,managedCoverage,customCoverage,customEmbargo,subjects,titleAccessStatusType,customValue1"


def digest(pieces):
    return hashlib.sha256(b"".join(pieces)).hexdigest()


def exported(*options):
    command = ExportPackage()
    packages = [str(pk) for pk in Package.objects.order_by("pk").values_list("pk", flat=True)]
    arguments = command.create_parser("kbapp", "export_package").parse_args([*packages, "--output=unused", *options])
    job = work_off(command.submit(**vars(arguments)))
    assert job.is_completed, job.error
    return digest(files_of(job).values())


def show():
    models = [model for model in apps.get_models() if model._meta.app_config.name in settings.PROJECT_APPS]
    rows = {model._meta.label: len(model.objects.all()) for model in models if model._meta.managed}
    files = [*JobFile.objects.order_by("pk"), *Upload.objects.order_by("pk")]
    versions = [*Record.objects.order_by("pk"), *RecordVersion.objects.order_by("record_id", "version")]
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username="admin"), "django.contrib.auth.backends.ModelBackend")
    pages = [each.get_absolute_url() for model in (Job, Record, Package) for each in model.objects.all()]
    contents = {
        "rows": {label: count for label, count in rows.items() if count},
        "stored files": digest(chunk for file in files for chunk in storage.backend().chunks(file.key)),
        "MARC with its history": digest(repr(version.parsed().fields).encode() for version in versions),
        "vendor keys": [secrets.decrypt(each.encrypted_key) for each in Connection.objects.all()],
        "pages that do not open": [page for page in pages if client.get(page).status_code != 200],
        "titles as KBART": exported("--format=kbart", "--as-supplied"),
        "what librarians added": exported("--package-fields=packageName", f"--title-fields={FIELDS}"),
    }
    print(json.dumps(contents, indent=2))


def undo_the_last_two():
    """The heading correction in 0.2.0, and the import that it followed from."""
    seen = {"pending": {each.name: sum(count_changes(each.pk).values()) for each in Stream.objects.all()}}
    for job in (Job.objects.get(kind="correct_headings"), Job.objects.get(params__file="3-authority-update.mrk")):
        undo, bib = work_off(start_undo(job, None)), Record.objects.get(label="Two quays")
        seen[job.kind] = {
            "counts": undo.counts,
            "bib": [line for line in lines_of(bib.marc) if line[0] in "17"],
            "links": [row.status for _, row, _ in review.rows_of_bib(bib)],
        }
    print(json.dumps(seen))


def show_roles():
    print(json.dumps({user.username: user.get_role_display() for user in User.objects.all()}))
