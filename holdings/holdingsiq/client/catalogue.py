"""The calls that search and describe the vendor's packages and titles."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, NamedTuple, Self, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from holdings.holdingsiq.client.transport import Params, Transport, decode

# The service refuses any page of a title list that ends past this.
WINDOW = 9_999
# The service allows 100, but 101 pages of 99 end exactly at WINDOW.
LARGEST_PAGE = 99
# Of a v2 package's categories of visibility, those that readers see: Publication Finder and Full Text Finder.
READERS_CATEGORIES = ("PF", "FTF")
T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

Items = Annotated[list[T], BeforeValidator(lambda items: [item for item in items if item])]


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def null_is_absent(cls, fields: Any) -> Any:
        """Almost any field can be null, and then means the same as its default."""
        return {name: value for name, value in dict(fields).items() if value is not None}


class Token(Shape):
    """Its `helpText` is raw HTML, and is left unread."""

    fact_name: str = ""
    prompt: str = ""
    value: str = ""


class Proxy(Shape):
    id: str = ""
    inherited: bool = False


class Visibility(Shape):
    is_hidden: bool = Field(default=False, validation_alias=AliasChoices("isHidden", "hidden"))
    reason: str = ""


class VisibilityIn(Visibility):
    category: str = ""


class Range(Shape):
    begin_coverage: str = ""
    end_coverage: str = ""


class Embargo(Shape):
    embargo_unit: str = ""
    embargo_value: int = 0


class Identifier(Shape):
    id: str = ""
    type: int = -1
    subtype: int = 0


class Subject(Shape):
    type: str = ""
    subject: str = ""


class Contributor(Shape):
    type: str = ""
    contributor: str = ""


class AlternateTitle(Shape):
    title_type: str = ""
    alternate_title: str = ""


class Provider(Shape):
    vendor_id: str
    vendor_name: str = ""
    vendor_token: Token = Token()


class InPackage(Shape):
    """What a package and a title's entry for that package have in common."""

    package_id: str = Field("", validation_alias=AliasChoices("packageId", "listId"))
    package_name: str = ""
    package_type: str = ""
    vendor_id: str = ""
    vendor_name: str = ""
    is_selected: bool = False
    visibility_data: Visibility = Visibility()
    proxy: Proxy = Proxy()


class Package(InPackage):
    is_custom: bool = False
    content_type: str = ""
    title_count: int = 0
    selected_count: int = 0
    custom_coverage: Range = Range()
    allow_ebsco_to_add_titles: bool | None = None
    package_token: Token = Token()
    # A v2 package has this in place of `visibility_data`.
    visibility: Items[VisibilityIn] = Field([], exclude=True)

    @model_validator(mode="after")
    def hidden_from_readers(self) -> Self:
        for each in self.visibility:
            if each.is_hidden and each.category.upper() in READERS_CATEGORIES:
                self.visibility_data = each
                break
        return self


class Resource(InPackage):
    url: str = ""
    managed_coverage_list: Items[Range] = []
    custom_coverage_list: Items[Range] = []
    coverage_statement: str = ""
    managed_embargo_period: Embargo = Embargo()
    custom_embargo_period: Embargo = Embargo()
    user_defined_field1: str = ""
    user_defined_field2: str = ""
    user_defined_field3: str = ""
    user_defined_field4: str = ""
    user_defined_field5: str = ""


class Title(Shape):
    title_id: str
    title_name: str = ""
    publisher_name: str = ""
    pub_type: str = ""
    is_title_custom: bool = False
    description: str = ""
    edition: str = ""
    is_peer_reviewed: bool | None = None
    identifiers_list: Items[Identifier] = []
    subjects_list: Items[Subject] = []
    contributors_list: Items[Contributor] = []
    alternate_title_list: Items[AlternateTitle] = []
    customer_resources_list: Items[Resource] = []


class Found(NamedTuple, Generic[M]):
    total: int
    items: list[M]


def _one(shape: type[M]) -> Callable[[bytes], M]:
    return lambda body: shape.model_validate(decode(body))


def _many(shape: type[M], name: str) -> Callable[[bytes], Found[M]]:
    def read(body: bytes) -> Found[M]:
        answer = decode(body)
        items = [shape.model_validate(item) for item in answer[name] or [] if item]
        return Found(int(answer["totalResults"]), items)

    return read


def _titles(http: Transport, path: str, params: Params) -> Found[Title]:
    """Titles in no package are left out, so a short page is not a sign of the end."""
    total, titles = http.get(path, _many(Title, "titles"), {**params, "resourcetype": "all"})
    return Found(total, [title for title in titles if title.customer_resources_list])


def _package_path(vendor_id: int, package_id: int) -> str:
    return f"/vendors/{vendor_id}/packages/{package_id}"


def search_packages(http: Transport, text: str, selection: str, page: int, count: int) -> Found[Package]:
    order = "relevance" if text else "packagename"
    params: Params = {
        "search": text, "selection": selection, "contenttype": "all", "orderby": order,
        "count": count, "offset": page,
    }  # fmt: skip
    return http.get("/packages", _many(Package, "packagesList"), params)


def search_titles(http: Transport, text: str, field: str, selection: str, page: int, count: int) -> Found[Title]:
    params: Params = {
        "search": text, "searchfield": field, "selection": selection, "orderby": "relevance",
        "searchtype": "advanced", "count": count, "offset": page,
    }  # fmt: skip
    return _titles(http, "/titles", params)


def provider(http: Transport, vendor_id: int) -> Provider:
    return http.get(f"/vendors/{vendor_id}", _one(Provider))


def package(http: Transport, vendor_id: int, package_id: int) -> Package:
    return http.get(_package_path(vendor_id, package_id), _one(Package))


def package_titles(http: Transport, vendor_id: int, package_id: int, page: int) -> Found[Title]:
    params: Params = {
        "search": "", "searchfield": "titlename", "selection": "all", "orderby": "titlename",
        "count": LARGEST_PAGE, "offset": page,
    }  # fmt: skip
    return _titles(http, f"{_package_path(vendor_id, package_id)}/titles", params)


def resource(http: Transport, vendor_id: int, package_id: int, title_id: int) -> Title:
    """The title with its contributors, description and proxy, which lists leave out."""
    return http.get(f"{_package_path(vendor_id, package_id)}/titles/{title_id}", _one(Title))
