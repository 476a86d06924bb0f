"""Instances from FOLIO's inventory JSON.

FOLIO names types by UUID. The stock ones are known; a library's own can be given in the same file,
as the lines that FOLIO keeps them in: `{"id": "...", "name": "Shelf mark"}`.
"""

from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

import orjson
from pydantic import TypeAdapter, ValidationError

from catalog.instances import schema
from catalog.instances.folio_types import STOCK_NAMES
from catalog.instances.generator import OTHER_IDENTIFIER, VARIANT_TITLE
from catalog.instances.numbers import STANDARDS, is_valid
from catalog.instances.saving import Draft
from common.errors import InputError

Json = dict[str, Any]

_read_time = TypeAdapter[datetime | None](datetime | None).validate_python
_TEXT_LISTS = {
    "editions": "editions",
    "physical_descriptions": "physicalDescriptions",
    "publication_frequency": "publicationFrequency",
    "publication_range": "publicationRange",
    "series": "series",
    "subjects": "subjects",
}


def is_type_name(value: Any) -> bool:
    return (
        isinstance(value, dict) and "title" not in value and all(isinstance(value.get(k), str) for k in ("id", "name"))
    )


class Converter:
    def __init__(self, type_names: dict[str, str]) -> None:
        self.names = STOCK_NAMES | type_names
        self.warnings: list[str] = []

    def convert(self, source: Any) -> tuple[Draft, list[str]]:
        """The instance, and what was lost or assumed. Raises InputError for one that cannot be used."""
        self.warnings = []
        if not isinstance(source, dict):
            raise InputError("This is not a FOLIO instance, which is a JSON object with a title.")
        try:
            data = schema.InstanceData.model_validate(self._data(source))
        except ValidationError as error:
            mistakes = [f"{'.'.join(map(str, place))}: {message}" for place, message in schema.problems(error)]
            raise InputError(" ".join(mistakes[:5])) from error
        created, updated = (self._time(source.get("metadata"), key) for key in ("createdDate", "updatedDate"))
        return Draft(_uuid(source, data), data, created, updated), list(dict.fromkeys(self.warnings))

    def _data(self, source: Json) -> Json:
        return {
            "title": source.get("title") or "",
            "hrid": source.get("hrid") or "",
            "deleted": source.get("deleted") or False,
            "suppressed": source.get("discoverySuppress") or False,
            "mode_of_issuance": self._type(source.get("modeOfIssuanceId"), schema.MODES_OF_ISSUANCE, ""),
            "resource_type": self._name(source.get("instanceTypeId")),
            "formats": self._names(source, "instanceFormatIds"),
            "nature_of_content": self._names(source, "natureOfContentTermIds"),
            "languages": self._languages(source),
            **{name: _texts(source, key) for name, key in _TEXT_LISTS.items()},
            "identifiers": self._identifiers(source),
            "contributors": [
                _renamed(each, name="name", primary="primary")
                | {"type": self._type(each.get("contributorNameTypeId"), schema.NAME_TYPES, "Personal name")}
                for each in _objects(source, "contributors", "name")
            ],
            "alternative_titles": [
                _renamed(each, title="alternativeTitle")
                | {"type": self._type(each.get("alternativeTitleTypeId"), schema.TITLE_TYPES, VARIANT_TITLE)}
                for each in _objects(source, "alternativeTitles", "alternativeTitle")
            ],
            "publication": [
                _renamed(each, place="place", publisher="publisher", date="dateOfPublication")
                for each in _objects(source, "publication")
            ],
            "notes": [
                _renamed(each, note="note", staff_only="staffOnly") for each in _objects(source, "notes", "note")
            ],
            "links": [
                _renamed(
                    each,
                    uri="uri",
                    link_text="linkText",
                    materials="materialsSpecification",
                    public_note="publicNote",
                )
                | {"type": self._type(each.get("relationshipId"), schema.LINK_TYPES, "")}
                for each in _objects(source, "electronicAccess", "uri")
            ],
            "preceding_titles": self._related(source, "precedingTitles", "precedingInstanceId"),
            "succeeding_titles": self._related(source, "succeedingTitles", "succeedingInstanceId"),
        }

    def _identifiers(self, source: Json) -> list[Json]:
        identifiers = []
        for each in _objects(source, "identifiers", "value"):
            kind, value = (
                self._type(each.get("identifierTypeId"), schema.IDENTIFIER_TYPES, OTHER_IDENTIFIER),
                each["value"],
            )
            if (standard := STANDARDS.get(kind)) and not is_valid(standard, str(value).strip()):
                kind = f"Invalid {standard}"
                self.warnings.append(f"{str(value)[:40]!r} is not a valid {standard}, and was taken as an {kind}.")
            identifiers.append({"type": kind, "value": value})
        return identifiers

    def _related(self, source: Json, key: str, id_key: str) -> list[Json]:
        titles = []
        for each in _objects(source, key):
            numbers = self._identifiers(each)
            titles.append(
                _renamed(each, uuid=id_key, title="title", control_number="hrid")
                | {"issns": [number["value"] for number in numbers if number["type"] == "ISSN"]}
                | {"isbns": [number["value"] for number in numbers if number["type"] == "ISBN"]}
            )
        return titles

    def _languages(self, source: Json) -> list[str]:
        codes = [str(code).strip() for code in _texts(source, "languages")]
        unusable = [code for code in codes if not schema.is_language(code)]
        self.warnings += [
            f"The language {code[:40]!r} is not a three-letter code, and was left out." for code in unusable
        ]
        return [code for code in codes if code not in unusable]

    def _name(self, type_id: Any, otherwise: str = "") -> str:
        name = self.names.get(str(type_id).lower())
        if type_id and name is None:
            fate = f"taken as {otherwise}" if otherwise else "left out"
            self.warnings.append(
                f"The type {str(type_id)[:40]!r} is not one of FOLIO's best-known ones, and was {fate}."
            )
        return name or otherwise

    def _names(self, source: Json, key: str) -> list[str]:
        return list(filter(None, map(self._name, _list(source, key))))

    def _type(self, type_id: Any, choices: list[str], otherwise: str) -> str:
        name = self._name(type_id, otherwise).lower().replace("canceled", "cancelled")
        return next((choice for choice in choices if choice.lower() == name), otherwise)

    def _time(self, metadata: Any, key: str) -> datetime | None:
        try:
            time = _read_time(metadata.get(key)) if isinstance(metadata, dict) else None
            return time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        except (ValidationError, OverflowError):
            self.warnings.append(f"Its {key} is not a date, and today's was used.")
            return None


def _uuid(source: Json, data: schema.InstanceData) -> UUID:
    """An instance without an id gets the same one each time, so that loading it again adds nothing."""
    if not source.get("id"):
        return uuid5(NAMESPACE_URL, data.hrid or orjson.dumps(data.stored()).decode())
    try:
        return UUID(str(source["id"]).strip())
    except ValueError:
        raise InputError("Its id is not a UUID.") from None


def _list(source: Json, key: str) -> list[Any]:
    items = source.get(key) or []
    if not isinstance(items, list):
        raise InputError(f"{key} should be a list.")
    return [item for item in items if item]


def _texts(source: Json, key: str) -> list[Any]:
    """Later releases of FOLIO wrap subjects and series in objects."""
    return [text for item in _list(source, key) if (text := item.get("value") if isinstance(item, dict) else item)]


def _objects(source: Json, key: str, main_key: str = "") -> list[Json]:
    """Earlier releases give some as bare texts. One without its main value says nothing, and is left out."""
    items = [{main_key: item} if main_key and isinstance(item, str) else item for item in _list(source, key)]
    if not all(isinstance(item, dict) for item in items):
        raise InputError(f"{key} should be a list of objects.")
    return [item for item in items if not main_key or str(item.get(main_key) or "").strip()]


def _renamed(source: Json, **keys: str) -> Json:
    return {name: source[key] for name, key in keys.items() if source.get(key)}
