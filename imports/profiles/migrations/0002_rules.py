"""An action profile's removals, prefixes and additions become one list of rules, also in the jobs that copied it."""

from typing import Any

from django.db import migrations

Json = dict[str, Any]


def field_of(old: Json) -> str:
    indicators = (old.get("ind1", "*") + old.get("ind2", "*")).replace(" ", "#")
    code = old.get("code", "*")
    return str(old["tag"]) + f" {indicators}".removesuffix(" **") + ("" if code == "*" else f"${code}")


def rule(action: str, field: str, find: str = "", text: str = "") -> Json:
    return {"action": action, "field": field, "find": find, "text": text, "to": "", "when": ""}


def is_control(old: Json) -> bool:
    return str(old["tag"]).startswith("00")


def with_rules(action: Json) -> None:
    removals, prefixes, additions = (action.pop(name, ()) for name in ("removals", "prefixes", "additions"))
    # One that names an indicator or a subfield of a control field never applied.
    removals = [each for each in removals if not is_control(each) or field_of(each) == each["tag"]]
    action["rules"] = [
        *(rule("remove", field_of(each), find=each.get("value", "")) for each in removals),
        *(rule("prefix", field_of(each), text=each["text"]) for each in prefixes if not is_control(each)),
        *(rule("add", each["tag"] if is_control(each) else field_of(each), text=each["text"]) for each in additions),
    ]


def convert(apps: Any, schema_editor: object) -> None:
    for profile in apps.get_model("profiles", "Profile").objects.filter(kind="action"):
        with_rules(profile.definition)
        profile.save()
    for job in apps.get_model("jobs", "Job").objects.filter(kind="import_marc").only("params").iterator():
        with_rules(job.params["profile"]["action"])
        job.save(update_fields=["params"])


class Migration(migrations.Migration):
    dependencies = [("profiles", "0001_initial"), ("edits", "0002_earlier_jobs")]
    operations = [migrations.RunPython(convert)]
