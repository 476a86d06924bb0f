"""Whether the data behind a stored overlap report has changed, found without reading the holdings themselves."""

from hashlib import sha256

from django.db.models import BigIntegerField, Func, Max, Q, Sum, TextField

from exports.overlap.forms import OverlapParams
from holdings.models import HoldingDetails, LocalData, Package, PackageLoad
from jobs.models import Job

_SETTINGS = ("selected", "custom_coverage", "custom_embargo")


def fingerprint(params: OverlapParams) -> str:
    """It changes with each load that alters the compared packages, and each setting that the comparison reads."""
    ids = [params["package"], *params["kept"]]

    def compared(path: str) -> Q:
        return Q(**{f"{path}__in": ids}) if params["kept"] else Q()

    local = LocalData.objects.filter(compared("holding__package")).exclude(**dict.fromkeys(_SETTINGS))
    details = HoldingDetails.objects.filter(compared("holding__package"))
    parts = [
        PackageLoad.objects.filter(compared("package")).aggregate(latest=Max("pk")),
        Package.objects.filter(compared("pk")).aggregate(sum=_checksum("pk", "selected", "custom_coverage")),
        local.aggregate(sum=_checksum("pk", *_SETTINGS)),
        details.aggregate(sum=_checksum("pk", "identifier_keys", *_SETTINGS)),
    ]
    return sha256(repr(parts).encode()).hexdigest()


def _checksum(*columns: str) -> Sum:
    row = Func(*columns, template="ROW(%(expressions)s)::text", output_field=TextField())
    return Sum(Func(row, function="hashtext", output_field=BigIntegerField()))


def is_outdated(job: Job) -> bool:
    return bool(job.result.get("fingerprint") != fingerprint(job.params))
