"""Every operation is sent likely requests with one odd value each. FUZZ_ROUNDS and FUZZ_SEED widen the search."""

import json
import os
import random
import re
from copy import deepcopy
from urllib.parse import quote

import httpx
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from accounts.models import Token, User
from catalog.models import Record
from jobs import dispatch, runner
from jobs.models import Job, Part
from kbapp.api import api, folio_api
from tests.kbapp.library import Script, fill

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", 4)), int(os.environ.get("FUZZ_SEED", 1))
NUMBERS = [-1, 0, 2**15, 2**31, 2**53 + 1, 2**63 - 1, 2**63, -(2**63), 10**30]
TEXTS = [
    *("", " ", "\0", "\ud800", "a\r\nb", "%", "\\", "'", '"', "<b>", "=1+1", "../..", "{0}", "%s", "(", "[", "a:* &|!"),
    *("²", "٣", "-", "\u0301", "ß" * 90, "語" * 300, "😀" * 2000, "9" * 5000, "0001-01-01", "9999-12-31", "2027-02-30"),
    *("q=%00", "type=x", "package=99999999999999999999", "http://[", "* * * * *", "61 * * * *", "W10=", "WzFlOTk5XQ=="),
]
ODD = [*NUMBERS, *TEXTS, None, True, 1.5, 1e308, [], {}, [[]], [None], {"\0": 1}]
# Values that get past the forms, so that the odd one beside them goes deep.
USUAL = {
    "url": ["http://127.0.0.1:9"],
    "items": ["holdings", "packages", "bibs", "records"],
    "source": ["all", "ids", "search", "import"],
    "type": ["", "E_HOLDINGS"],
    "tag": ["245", "9XX"],
    "code": ["a"],
    "new_password": ["short"],  # Hashing a good one is slow.
}


class Requests:
    def __init__(self, schema, known, seed):
        self.components, self.known, self.random = schema["components"]["schemas"], known, random.Random(seed)
        self.fullness = 0.2  # The share of optional fields that are given.

    def likely(self, path, operation):
        given = {"path": {}, "query": {}}
        for each in operation["parameters"]:
            if each["required"] or self.random.random() < self.fullness:
                given[each["in"]][each["name"]] = self.value(each["schema"], each["name"], path)
        for content in operation.get("requestBody", {}).get("content", {}).values():
            given["body"] = self.value(content["schema"], "", path)
        return given

    def odd(self, accepted, path, operation):
        """An accepted request with one field, which it may not have had, made odd."""
        pick = self.random.choice
        given, self.fullness = deepcopy(accepted), 1
        full = self.likely(path, operation)
        fields = [(place, name) for place in full for name in full[place]]
        place, name = pick([each for each in fields if each[0] != "path"] * 3 + fields)
        holder = given[place]
        holder[name] = full[place][name]
        while isinstance(holder[name], dict | list) and holder[name] and self.random.random() < 0.8:
            holder = holder[name]
            name = pick(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[name] = pick(pick([ODD, *[NUMBERS if type(holder[name]) is int else TEXTS] * 2]))
        if "name" in given.get("body", ()) and name != "name":
            given["body"]["name"] = self.word()  # The accepted one is taken.
        return given

    def encoded(self, given, path, operation):
        url = re.sub(r"\{(\w+)\}", lambda name: _quoted(given["path"][name[1]]), path)
        url += "?" + "&".join(f"{name}={_quoted(value)}" for name, value in given["query"].items())
        if "multipart/form-data" in operation.get("requestBody", {}).get("content", ()):
            fields = {name: self.form_field(value) for name, value in given["body"].items()}
            return url, encode_multipart(BOUNDARY, fields), MULTIPART_CONTENT
        return url, json.dumps(given["body"]) if "body" in given else "", "application/json"

    def value(self, shape, name, path):
        pick = self.random.choice
        match shape:
            case {"$ref": reference}:
                return self.value(self.components[reference.rpartition("/")[2]], name, path)
            case {"enum": values}:
                return pick(values)
            case {"const": value}:
                return value
            case {"anyOf": options} | {"allOf": options} | {"oneOf": options}:
                return self.value(pick(options), name, path)
            case {"properties": fields}:
                wanted = [
                    each for each in fields if each in shape.get("required", ()) or self.random.random() < self.fullness
                ]
                return {each: self.value(fields[each], each, path) for each in wanted}
            case {"format": "binary"}:
                return pick([b"", b"title\nA\n", b"{}", b"=LDR  00000nam a2200000   4500\n", self.random.randbytes(99)])
            case _ if name in USUAL:
                return pick(USUAL[name])
            case {"items": item}:
                return [self.value(item, name, path) for _ in range(max(shape.get("minItems", 0), pick([1, 2])))]
            case {"type": "integer"}:
                return pick(self.known.ids(name, path))
            case {"type": "boolean"}:
                return pick([True, False])
            case {"format": "date"}:
                return "2027-01-01"
            case {"format": "uuid"}:
                return pick(self.known.uuids[Job if name == "job_id" else Record])
        if name == "key":
            return pick(self.known.uuids[Record])
        if name == "profile_id":
            return pick(self.known.ids(name, path))
        return pick([*re.findall("`(.+?)`", shape.get("description", "")), shape.get("default", self.word())])

    def word(self):
        return f"w{self.random.randrange(10**6)}"

    def form_field(self, value):
        if isinstance(value, bytes):
            return SimpleUploadedFile(self.random.choice(["a.txt", "a" * 250, "é\u202e.gz"]), value)
        return str(value).encode(errors="surrogatepass")


class Known:
    """The ids that exist, of the models that a parameter's name or its path suggests."""

    def __init__(self):
        models = [model for model in apps.get_models() if model._meta.pk.get_internal_type() == "BigAutoField"]
        self.by_model = {
            model._meta.model_name: [*model._default_manager.values_list("pk", flat=True)] for model in models
        }
        self.by_model |= {"saved": self.by_model["schedule"], "user": [User.objects.create(username="other").pk]}
        self.by_model["token"] = [Token.objects.create(user_id=self.by_model["user"][0]).pk]  # Not the caller's own.
        self.uuids = {model: [str(each.uuid) for each in model.objects.order_by("pk")] for model in (Record, Job)}

    def ids(self, name, path):
        for clue in (name.removesuffix("_id"), *reversed(re.findall(r"([a-z]+)/\{", path))):
            clue = clue.replace("_", "").removesuffix("s")
            if found := sorted(pk for model, ids in self.by_model.items() if model.endswith(clue) for pk in ids):
                return found
        return [1, 2]


def _quoted(value):
    return quote(str(value[0] if value and isinstance(value, list) else value), safe="", errors="surrogatepass")


def test_no_request_crashes_an_operation_or_its_job(api_for, admin, settings, monkeypatch):
    # Whatever address a connection is given, its requests are answered here and never sent.
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: httpx.Response(403, json={}))
    settings.MAX_JOBS_PER_USER = 10**6
    client = api_for(admin)
    script = Script(client)
    fill(script)
    script.send("connections", name="Vendor", url=USUAL["url"][0], customer_id="c", api_key="k")
    script.send("tags", name="Tag")
    for kind in ("match", "action"):
        script.send(f"{kind}-profiles", **script.get(f"{kind}-profiles")[0]["profile"] | {"name": "Own"})
    known, crashes, reached = Known(), {}, 0

    def accepts(method, url, body, content_type):
        try:
            response = client.generic(method, url, body, content_type)
            response.getvalue()
            assert response.status_code < 400 or response.json()["errors"][0]["message"]
        except Exception as error:
            crashes[f"{method} {path}: {error!r:.150}"] = f"{url:.200} {body!s:.300}"
            return False
        return response.status_code < 400

    operations = [
        (method.upper(), path, operation, schema)
        for schema in (api.get_openapi_schema(), folio_api.get_openapi_schema())
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]

    for method, path, operation, schema in sorted(operations, key=lambda each: each[0] == "DELETE"):
        requests = Requests(schema, known, f"{SEED} {method} {path}")
        for _ in range(8):
            given = requests.likely(path, operation)
            if accepts(method, *requests.encoded(given, path, operation)):
                reached += 1
                break
        for _ in range(ROUNDS if operation["parameters"] or "body" in given else 0):
            accepts(method, *requests.encoded(requests.odd(given, path, operation), path, operation))
    while part := dispatch.due().first():
        runner.work(part.pk)
        assert not Part.objects.filter(state=Part.State.RUNNING), f"{part.job.kind} is stuck: {part.job.params}"
    crashes |= {
        f"Job {job.kind}": f"{job.params!s:.300}" for job in Job.objects.filter(error__startswith=runner.CRASHED)
    }

    assert not crashes, "\n".join(f"{what}\n    {how}" for what, how in crashes.items())
    assert reached > len(operations) * 0.7, "Too few operations accepted any request for this to prove much."
