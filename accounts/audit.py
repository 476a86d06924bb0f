from accounts.models import AuditEntry, User


def record(user: User | None, action: str, subject: object) -> None:
    """Note who did what, as in record(user, "Changed connection", connection). No user means the command line."""
    AuditEntry.objects.create(user=user, action=action, subject=str(subject))
