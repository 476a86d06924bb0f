from datetime import date, datetime
from typing import Annotated, Any, Literal

from django.forms import BaseForm
from ninja import Field, Schema
from pydantic import ConfigDict

from holdings.models import AgreementLine, Package


class Input(Schema):
    """A body. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")

    def over(self, form: BaseForm) -> dict[str, Any]:
        """The data for a form: what was sent, and the form's initial values for the rest."""
        return {field.name: field.initial for field in form} | self.dict(exclude_unset=True)


class Filters(Schema):
    q: str = ""
    selected: bool | None = None
    tag: list[str] = Field([], description="Any of these.")
    access_status: list[str] = Field([], description="Any of these names.")


class PackageFilters(Filters):
    content_type: str = ""


class TitleFilters(Filters):
    field: Literal["title", "isxn", "publisher", "subject"] = Field("title", description="What `q` is searched in.")
    type: str = Field("", description="A publication type, such as `journal` or `book`.")


class NoteIn(Input):
    title: str
    type: str = "General note"
    content: str = ""


class NoteOut(Schema):
    id: int
    title: str
    type: str
    content: str
    updated_at: datetime
    updated_by: str


class AgreementOut(Schema):
    id: int
    name: str
    status: str
    start_date: date


class PackageOut(Schema):
    id: int
    folio_id: str
    name: str
    provider_name: str = Field(alias="provider.name")
    package_type: str
    content_type: str
    title_count: int
    selected: bool
    hidden: bool
    hidden_reason: str
    select_new_titles: bool | None
    custom_coverage: str
    proxy: str
    proxy_inherited: bool
    access_status: str | None = Field(None, alias="access_status.name")
    tags: list[str]
    loaded_at: datetime | None
    details_fetched_at: datetime | None
    withdrawn: bool
    version: int


class WholePackageOut(PackageOut):
    token_name: str
    token_prompt: str
    token_value: str
    provider_token_name: str = Field(alias="provider.token_name")
    provider_token_prompt: str = Field(alias="provider.token_prompt")
    provider_token_value: str = Field(alias="provider.token_value")
    notes: list[NoteOut] = Field(alias="note_set")
    agreements: list[AgreementOut]

    @staticmethod
    def resolve_agreements(package: Package) -> list[Any]:
        return [line.agreement for line in AgreementLine.objects.filter(package=package).select_related("agreement")]


class Customising(Input):
    access_status: int | None = Field(None, description="The id of an access status type.")
    proxy: str = ""
    custom_coverage: list[tuple[str, str]] = Field([], description='Ranges, such as `[["1997-03", ""]]`.')


class PackageIn(Customising):
    """Only the fields that are sent change."""

    name: str = ""
    provider_name: str = ""
    content_type: str = ""
    selected: bool = True
    hidden: bool = False
    select_new_titles: bool | None = None
    token_name: str = ""
    token_prompt: str = ""
    token_value: str = ""
    provider_token_name: str = ""
    provider_token_prompt: str = ""
    provider_token_value: str = ""
    follow_vendor: bool = False


class HoldingIn(Customising):
    """Only the fields that are sent change. Null or blank hands a value back to the source."""

    selected: bool | None = None
    hidden: bool | None = None
    coverage_statement: str = ""
    embargo_length: int | None = Field(None, description="0 lifts the source's embargo.")
    embargo_unit: str = "Months"
    custom_value_1: str = ""
    custom_value_2: str = ""
    custom_value_3: str = ""
    custom_value_4: str = ""
    custom_value_5: str = ""


class HoldingOut(Schema):
    id: int = Field(alias="pk")
    title: str
    publication_type: str = Field(alias="resource_type")
    identifiers: str
    publisher: str
    package_id: int
    package_name: str
    provider_name: str
    selected: bool
    hidden: bool
    managed_coverage: str
    managed_embargo: str
    custom_coverage: str
    custom_embargo: str = Field(description="`0 Days` lifts the source's.")
    embargo: str = Field(description="The one in force.")
    access_status: str | None
    tags: list[str]


class WholeHoldingOut(HoldingOut):
    folio_id: str
    withdrawn: bool
    version: int
    url: str
    alternate_titles: str
    contributors: str
    subjects: str
    description: str
    edition: str
    peer_reviewed: bool | None
    issn_print: str
    issn_online: str
    isbn_print: str
    isbn_online: str
    proxy: str
    proxy_inherited: bool
    coverage_statement: str
    custom_values: list[str]
    notes: list[NoteOut]
    agreements: list[AgreementOut]
    source_rows: list[dict[str, Any]]


class Tagging(Input):
    add: list[str] = []
    remove: list[str] = []


class TaggingByIds(Tagging):
    ids: list[Annotated[int, Field(ge=0, lt=2**63)]] = Field(max_length=10_000)


class Changed(Schema):
    changed: int


class LoadOut(Schema):
    id: int
    job_id: int
    loaded_at: datetime
    added: int
    updated: int
    withdrawn: int
    unchanged: int


class LoadChangeOut(Schema):
    holding_id: int
    title: str = Field(alias="holding.publication_title")
    kind: str
    old: dict[str, str] | None
    new: dict[str, str] | None


def named(action: str) -> dict[str, Any]:
    """Names for an operation that one function declares several times."""
    name = action.replace(" ", "_")
    return {"operation_id": name, "url_name": name, "summary": action.title()}
