from django.db.models import Q, QuerySet

from accounts.models import AuditEntry, User
from common.text import storable


def record(user: User | None, action: str, subject: object) -> None:
    """Note who did what, as in record(user, "Changed connection", connection). No user means the command line."""
    AuditEntry.objects.create(user=user, action=action, subject=storable(str(subject)))


def search(text: str) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.select_related("user")
    matches = Q(action__icontains=text) | Q(subject__icontains=text) | Q(user__username__iexact=text)
    return entries.filter(matches) if text else entries
