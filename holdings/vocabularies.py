"""The library's own lists: access status types, tags, agreements and proxy patterns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet
from django.forms import ModelForm

from accounts.roles import Role
from holdings import annotating
from holdings.forms import AccessStatusForm, AgreementForm, ProxyPatternForm, TagForm
from holdings.models import AccessStatusType, Agreement, ProxyPattern, Tag
from holdings.versions import delete_proxy_pattern


@dataclass(frozen=True)
class Vocabulary:
    """A list that the settings page and the API both manage."""

    noun: str
    hint: str
    role: Role
    model: type[Model]
    form: type[ModelForm[Any]]
    delete: Callable[[Any], None]
    if_deleted: str = (
        "It is taken off every package and title that has it. A saved export or a stream that filters by it will fail."
    )

    @property
    def name(self) -> str:
        return self.noun.replace(" ", "_")

    @property
    def path(self) -> str:
        return f"{self.noun.replace(' ', '-')}s"

    def items(self) -> QuerySet[Any]:
        return self.model._default_manager.all()


ACCESS_STATUSES = Vocabulary(
    noun="access status type",
    hint="They say how the library has access, such as Subscribed, Perpetual or Trial.",
    role=Role.ADMIN,
    model=AccessStatusType,
    form=AccessStatusForm,
    delete=annotating.delete_access_status,
)
TAGS = Vocabulary(
    noun="tag",
    hint="A tag is also created when you first type it on a package or a title.",
    role=Role.LIBRARIAN,
    model=Tag,
    form=TagForm,
    delete=lambda tag: annotating.rename_tag(tag, None),
)
AGREEMENTS = Vocabulary(
    noun="agreement",
    hint="An agreement is a licence or a deal that covers packages or single titles.",
    role=Role.LIBRARIAN,
    model=Agreement,
    form=AgreementForm,
    delete=annotating.delete_agreement,
    if_deleted="It is taken off every package and title that has it.",
)
PROXY_PATTERNS = Vocabulary(
    noun="proxy pattern",
    hint="A pattern lets a KBART or MARC export send readers through your proxy.",
    role=Role.ADMIN,
    model=ProxyPattern,
    form=ProxyPatternForm,
    delete=delete_proxy_pattern,
    if_deleted="Exports will give the addresses of this proxy’s titles without the proxy, and report each.",
)
VOCABULARIES = (ACCESS_STATUSES, TAGS, AGREEMENTS, PROXY_PATTERNS)
