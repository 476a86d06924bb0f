"""The reference pages, checked against the product."""

import os
import re
import subprocess
import tomllib
from pkgutil import resolve_name

from django.conf import settings
from django.core.management import get_commands, load_command_class

from accounts.models import Token
from jobs import declarations, kinds, uploads
from jobs.submit import submit
from kbapp import cli
from tests.support import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_the_api_guides_examples_print_what_it_says(web_server, workers, admin, tmp_path):
    script, printed = ("".join(re.findall(f"```{kind}\n(.*?)```", page("api"), re.DOTALL)) for kind in ("sh", "text"))
    environment = {"PATH": os.environ["PATH"], "KBAPP": web_server, "TOKEN": Token.issue(admin, "Guide")}

    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment, capture_output=True, timeout=120
    )

    assert (result.stdout.decode().replace("\r", ""), result.stderr) == (printed, b"")


def test_the_settings_page_has_every_variable_and_no_other():
    sources = {path for app in settings.PROJECT_APPS for path in (ROOT / app.partition(".")[0]).rglob("*.py")}
    read = {name for path in sources for name in re.findall(r'\benv\.\w+\(\s*"([A-Z0-9_]+)"', path.read_text())}

    assert set(re.findall(r"^\| `(\w+)`", page("settings"), re.MULTILINE)) == read


def test_the_commands_page_and_the_help_have_every_command_with_real_options(kbapp):
    usages = dict(re.findall(r"^\| `(\w+)(.*?)` \|", page("commands"), re.MULTILINE))

    assert sorted(usages) == re.findall(r"^  (\w+) +[A-Z]", kbapp("help").stdout, re.MULTILINE) == list(cli.commands())
    for name, usage in usages.items():
        known = load_command_class(get_commands()[name], name).create_parser("kbapp", name).format_usage()
        assert set(re.findall(r"--[\w-]+", usage)) <= set(re.findall(r"--[\w-]+", known)), name


def test_the_limits_page_gives_the_limits_in_force():
    constants = tomllib.loads((ROOT / "tests/kbapp/limits.toml").read_text())
    rows = re.findall(r"^\| (?!What \||---)(.+?) \| (.+?) \|", page("limits"), re.MULTILINE)

    def numbers(text):
        units = {"": 1, "MB": 2**20, "GB": 2**30}
        return [int(n.replace(",", "")) * units[unit] for n, unit in re.findall(r"(\d[\d,]*) ?([MG]B)?", text)]

    def in_force(name):
        if ".base_fields." in name:
            form, field = name.split(".base_fields.")
            return resolve_name(form).base_fields[field].max_length
        return resolve_name(name) if "." in name else getattr(settings, name)

    assert sorted(what for what, _ in rows) == sorted(constants)
    assert {what: numbers(limit)[: len(constants[what])] for what, limit in rows} == {
        what: [in_force(name) for name in names] for what, names in constants.items()
    }


def test_the_architectures_example_is_all_that_a_job_kind_needs(work, client_for, admin, tmp_path, monkeypatch):
    monkeypatch.setattr(kinds, "registry", {})
    monkeypatch.setattr(declarations, "declared", {})
    exec(re.search("```python\n(.*?)```", page("architecture"), re.DOTALL)[1], example := {})
    (tmp_path / "lines.txt").write_text("one\ntwo\n\n" * 500)

    job = work(submit(example["CountLines"], {"upload": uploads.store(tmp_path / "lines.txt", admin).pk}, admin))

    assert (job.status, job.outcomes) == ("successful", {"filled": 1000, "blank": 500})
    assert job.description in client_for(admin).get("/jobs/", {"type": "Line count"}).text
    assert "Run again" in client_for(admin).get(job.get_absolute_url()).text


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]
    links = [(each, *link) for each in pages for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", each.read_text())]

    def anchors(path):
        headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    def is_found(each, file, anchor):
        target = each.parent / file if file else each
        return target.exists() and (not anchor or anchor in anchors(target))

    assert links
    assert [link for link in links if not is_found(*link)] == []


def test_the_manuals_index_has_every_page():
    listed = set(re.findall(r"\]\(([\w-]+)\.md", page("README")))

    assert listed == {each.stem for each in (ROOT / "docs").glob("*.md")} - {"README"}
