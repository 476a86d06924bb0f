import hashlib
import secrets
import unicodedata

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils.crypto import salted_hmac


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    NONE = 0, "No access"
    STAFF = 1, "Staff"
    LIBRARIAN = 2, "Librarian"
    CATALOGUER = 3, "Cataloguer"
    ADMIN = 4, "Admin"


def caseless(username: str) -> str:
    """In Python, since how PostgreSQL changes case depends on the database's locale."""
    return unicodedata.normalize("NFKC", username).strip().casefold()


class UserManager(BaseUserManager["User"]):
    def named(self, username: str) -> models.QuerySet["User"]:
        wanted = caseless(username)
        return self.filter(pk__in=[pk for pk, name in self.values_list("pk", "username") if caseless(name) == wanted])

    def get_by_natural_key(self, username: str | None) -> "User":
        """Where an earlier release let in both Ada and ada, each gets their own by typing it exactly."""
        found = list(self.named(username or "").order_by("pk"))
        if not found:
            raise self.model.DoesNotExist
        return next((user for user in found if user.username == username), found[0])


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField("full name", max_length=200, blank=True)
    email = models.EmailField(blank=True, help_text="Failures of this person's scheduled jobs are sent here.")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.NONE)
    is_active = models.BooleanField("may sign in", default=True)
    # The provider's stable id for a person who uses single sign-on.
    sso_subject = models.TextField(blank=True, editable=False)
    # Raising it ends every session that the user has.
    session_epoch = models.PositiveIntegerField(default=0, db_default=0, editable=False)

    objects = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                fields=["sso_subject"], condition=~models.Q(sso_subject=""), name="one_user_a_subject"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.username

    def get_session_auth_hash(self) -> str:
        of_password = super().get_session_auth_hash()
        return salted_hmac(str(self.session_epoch), of_password).hexdigest() if self.session_epoch else of_password

    @property
    def is_librarian(self) -> bool:
        return self.role >= Role.LIBRARIAN

    @property
    def is_cataloguer(self) -> bool:
        return self.role >= Role.CATALOGUER

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN


class Token(models.Model):
    """A personal API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, help_text="What will use it, such as “Nightly discovery feed”.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    made_by = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="made")
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, name: str, made_by: "Token | None" = None) -> str:
        secret = f"kb_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name, digest=cls.digest_of(secret), made_by=made_by)
        return secret

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()


class AnsweredRequest(models.Model):
    """The answer to a form or to an API request with an idempotency key, kept to be given again."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False)
    key = models.CharField(max_length=200)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    headers = models.JSONField(db_default={"Content-Type": "application/json"})
    body = models.BinaryField(default=b"")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_answer_a_key")]

    def __str__(self) -> str:
        return self.key


class AuditEntry(models.Model):
    at = models.DateTimeField(auto_now_add=True)
    user = models.ForeignKey(User, models.PROTECT, null=True)
    action = models.TextField()
    subject = models.TextField()

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"
