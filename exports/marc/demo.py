from accounts.models import User
from exports.marc.models import ExportProfile


def load(admin: User) -> None:
    ExportProfile.objects.get_or_create(name="Without local fields", defaults={"dropped_tags": "09X, 59X, 69X, 9XX"})
