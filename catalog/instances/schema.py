"""What an instance may hold. The form, the API and the FOLIO loader all validate with this."""

from typing import Annotated, Any, TypeVar
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from catalog.instances.generator import OTHER_IDENTIFIER, VARIANT_TITLE, types_of
from catalog.marc.record import plain_text

LONGEST_TEXT = 32_000
MOST_ITEMS = 1000

IDENTIFIER_TYPES = types_of("identifiers")
NAME_TYPES = types_of("main_entry")
TITLE_TYPES = types_of("alternative_titles")
LINK_TYPES = types_of("links")
MODES_OF_ISSUANCE = ["", "single unit", "multipart monograph", "serial", "integrating resource"]


def _tidied(text: str) -> str:
    return plain_text(text).strip()


def _filled_in(text: str) -> str:
    if not text:
        raise ValueError("This cannot be empty")
    return text


def is_language(code: str) -> bool:
    return len(code) == 3 and code.isascii() and code.isalpha()


def _language(code: str) -> str:
    if not is_language(code):
        raise ValueError("A language is a three-letter code, such as eng")
    return code.lower()


def _one_of(choices: list[str]) -> AfterValidator:
    def check(text: str) -> str:
        if text not in choices:
            raise ValueError(f"This must be one of: {', '.join(filter(None, choices))}")
        return text

    return AfterValidator(check)


Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT), AfterValidator(_tidied)]
Required = Annotated[Text, AfterValidator(_filled_in)]
Language = Annotated[str, AfterValidator(_language)]
# Where in an instance a value is, as ("identifiers", 0, "value").
Place = tuple[int | str, ...]
Item = TypeVar("Item")
Several = Annotated[list[Item], Field(max_length=MOST_ITEMS)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Identifier(Part):
    type: Annotated[str, _one_of(IDENTIFIER_TYPES)] = OTHER_IDENTIFIER
    value: Required


class Contributor(Part):
    name: Required
    type: Annotated[str, _one_of(NAME_TYPES)] = NAME_TYPES[0]
    primary: bool = False


class AlternativeTitle(Part):
    title: Required
    type: Annotated[str, _one_of(TITLE_TYPES)] = VARIANT_TITLE


class Publication(Part):
    place: Text = ""
    publisher: Text = ""
    date: Text = ""


class Note(Part):
    note: Required
    staff_only: bool = False


class Link(Part):
    uri: Required
    type: Annotated[str, _one_of(LINK_TYPES)] = ""
    link_text: Text = ""
    materials: Text = ""
    public_note: Text = ""


class RelatedTitle(Part):
    """A record in the catalogue, by its UUID, or else a title and its numbers."""

    uuid: UUID | None = None
    title: Text = ""
    issns: Several[Text] = []
    isbns: Several[Text] = []
    control_number: Text = ""


class InstanceData(Part):
    title: Required
    hrid: Text = Field("", description="The control number. One is made up if it is left out.")
    mode_of_issuance: Annotated[str, _one_of(MODES_OF_ISSUANCE)] = ""
    resource_type: Text = ""
    deleted: bool = False
    suppressed: bool = Field(False, description="From discovery.")
    languages: Several[Language] = []
    editions: Several[Text] = []
    physical_descriptions: Several[Text] = []
    formats: Several[Text] = Field([], description="Such as `computer -- online resource`.")
    publication_frequency: Several[Text] = []
    publication_range: Several[Text] = []
    series: Several[Text] = []
    subjects: Several[Text] = []
    nature_of_content: Several[Text] = []
    identifiers: Several[Identifier] = []
    contributors: Several[Contributor] = []
    alternative_titles: Several[AlternativeTitle] = []
    publication: Several[Publication] = []
    notes: Several[Note] = []
    links: Several[Link] = []
    preceding_titles: Several[RelatedTitle] = []
    succeeding_titles: Several[RelatedTitle] = []

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in self.model_dump(mode="json").items() if value}


def problems(error: ValidationError) -> list[tuple[Place, str]]:
    """Where each mistake is, and what it is."""
    return [(each["loc"], each["msg"].removeprefix("Value error, ") + ".") for each in error.errors()]
