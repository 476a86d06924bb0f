"""An export profile, and an export of a list that names one record twice."""

from accounts.models import User
from catalog.models import Record
from common.api import valid
from exports.marc.forms import ExportForm
from exports.marc.jobs import ExportMarc
from exports.marc.models import ExportProfile
from jobs.submit import submit
from jobs.waiting import wait


def load(admin: User) -> None:
    ExportProfile.objects.get_or_create(name="Without local fields", defaults={"dropped_tags": "09X, 59X, 69X, 9XX"})
    uuids = [str(uuid) for uuid in Record.objects.live().order_by("id").values_list("uuid", flat=True)[:10]]
    form = ExportForm({"source": "ids", "ids": "\n".join([*uuids, *uuids[:1]])})
    wait(submit(ExportMarc, valid(form).params(admin), admin))
