"""The OpenAPI schema laid out for the docs page. Swagger UI would need inline styles, which the CSP forbids."""

from collections import defaultdict
from typing import Any

Json = dict[str, Any]


def outline(schema: Json) -> Json:
    sections = defaultdict(list)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            sections[operation["tags"][0]].append(
                {
                    **operation,
                    "method": method.upper(),
                    "path": path,
                    "inputs": inputs_of(operation, schema),
                    "answers": {code: _content_type(answer) for code, answer in operation["responses"].items()},
                }
            )
    types = {name: _fields(each) for name, each in sorted(schema["components"]["schemas"].items())}
    return {"sections": dict(sections), "types": types}


def inputs_of(operation: Json, schema: Json) -> list[Json]:
    inputs = [
        {**_field(each["name"], each["schema"], each["required"]), "place": each["in"]}
        for each in operation["parameters"]
    ]
    for media, content in operation.get("requestBody", {}).get("content", {}).items():
        place = "JSON body" if "json" in media else "form"
        inputs += [{**field, "place": place} for field in _content_fields(content, schema)]
    return inputs


def outputs_of(operation: Json, schema: Json) -> list[Json]:
    contents = (content for answer in operation["responses"].values() for content in answer.get("content", {}).values())
    return [field for content in contents for field in _content_fields(content, schema)]


def _content_fields(content: Json, schema: Json) -> list[Json]:
    shape = content["schema"]
    return _fields(schema["components"]["schemas"][_type(shape)] if "$ref" in shape else shape)


def _fields(shape: Json) -> list[Json]:
    if "properties" not in shape:
        return [_field("", shape, False)]
    return [_field(name, each, name in shape.get("required", ())) for name, each in shape["properties"].items()]


def _field(name: str, shape: Json, required: bool) -> Json:
    return {
        "name": name,
        "type": _type(shape),
        "required": required,
        "description": shape.get("description", ""),
    }


def _content_type(answer: Json) -> str:
    return ", ".join(_type(content["schema"]) for content in answer.get("content", {}).values())


def _type(shape: Json) -> str:
    match shape:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"enum": values}:
            return " | ".join(f'"{value}"' for value in values)
        case {"anyOf": options} | {"allOf": options} | {"oneOf": options}:
            return " | ".join(map(_type, options))
        case {"items": items}:
            return f"list of {_type(items)}"
        case {"format": "binary"}:
            return "file"
    return str(shape.get("format") or shape.get("type", "any"))
