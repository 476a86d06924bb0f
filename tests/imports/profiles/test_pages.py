from unittest.mock import patch

import pytest

from accounts.models import AuditEntry
from catalog.normalisers import NORMALISERS, normaliser
from common.errors import InputError
from imports.profiles import demo, library, stock
from imports.profiles.editors import MatchEditor
from imports.profiles.models import Kind, Profile
from imports.profiles.specs import MatchSpec
from tests.catalog.records import bib
from tests.forms import open_form
from tests.imports.support import log_of, run_import


def as_posted(editor):
    forms = [editor.form, *(form for rows in editor.rows.values() for form in (rows.management_form, *rows))]
    return {
        field.html_name: field.value() for form in forms for field in form if field.value() not in (None, False)
    } | {
        f"{section.name}-{count}_FORMS": len(rows.forms)
        for section, rows in editor.rows.items()
        for count in ("TOTAL", "INITIAL")
    }


@pytest.mark.parametrize("kind", Kind.values)
def test_copying_any_profile_through_its_form_loses_nothing_but_a_stock_description(client_for, admin, kind):
    demo.load(admin)
    client = client_for(admin)
    for entry in library.entries(Kind(kind)):
        url = f"{entry.get_absolute_url()}copy/"
        saved = client.get(open_form(client, url).send().url).context["entry"]
        description = "" if entry.is_stock else entry.spec.description
        assert saved.spec == entry.spec.model_copy(
            update={"name": f"Copy of {entry.spec.name}", "description": description}
        )


def test_a_new_normaliser_is_offered_shown_and_matched_by_with_no_other_change(client_for, admin):
    def initials(value):
        return "".join(word[0] for word in value.split())

    client, url = client_for(admin), "/profiles/match/new/"
    with patch.dict(NORMALISERS):
        normaliser("Initials")(initials)
        row = {"criteria-0-incoming_tag": "245", "criteria-0-incoming_code": "a", "criteria-0-normaliser": "initials"}
        typed = as_posted(client.get(url).context["editor"]) | {"name": "Initials", "record_type": "bib"}
        saved = client.post(url, typed | row | {"criteria-0-record_type": "any"}, follow=True)
        run_import([bib("245 10$aNorthanger Abbey")])
        job = run_import([bib("245 10$aNew Abbey")], library.pair("Initials", "Update, or else skip"))

    assert "1. 245 $a (Initials)" in saved.text
    assert [(entry.outcome, entry.matched_on) for entry in log_of(job)] == [("updated", "245 $a: NA")]


@pytest.mark.parametrize(
    ("tag", "chosen", "saved"),
    [
        ("035", "", "system_number"),
        ("010", "", "lccn"),
        ("020", "", "isbn"),
        ("022", "", "issn"),
        ("907", "", "exact"),
        ("020", "exact", "exact"),
    ],
)
def test_compare_as_follows_the_tag_unless_it_is_chosen(tag, chosen, saved):
    row = {"incoming_tag": tag, "incoming_code": "a", "normaliser": chosen, "record_type": "any"}
    typed = as_posted(MatchEditor.showing(None)) | {"name": "Test", "record_type": "any"}
    spec = MatchEditor(typed | {f"criteria-0-{name}": value for name, value in row.items()}).spec()
    assert spec.criteria[0].comparisons[0].normaliser == saved
    assert as_posted(MatchEditor.showing(spec))["criteria-0-normaliser"] == chosen


def test_a_criterion_with_no_tag_is_refused(client_for, admin):
    client, url = client_for(admin), "/profiles/match/new/"
    typed = as_posted(client.get(url).context["editor"]) | {"name": "Empty", "record_type": "any"}
    assert "Give a tag, such as 035" in client.post(url, typed | {"criteria-0-record_type": "any"}).text
    assert not Profile.objects.exists()


def test_moving_a_criterion_up_reorders_the_form(client_for, admin):
    client, url = client_for(admin), "/profiles/match/our-own-uuids-999-ff/copy/"
    typed = as_posted(client.get(url).context["editor"])
    moved = as_posted(client.post(url, typed | {"rearrange": "up criteria 1"}).context["editor"])
    assert [moved[f"criteria-{number}-incoming_code"] for number in (0, 1)] == ["i", "s"]


def test_a_job_profile_follows_a_rename_and_keeps_its_parts_from_deletion(admin):
    demo.load(admin)
    action = library.named(Kind.ACTION, "vendor E-BOOKS")
    renamed = library.save(Kind.ACTION, action.spec.model_copy(update={"name": "Vendor"}), admin, action)
    assert library.job_spec("e-books").action == renamed.spec
    with pytest.raises(InputError, match="these job profiles use it: e-books"):
        library.delete(renamed, admin)
    with pytest.raises(InputError, match="There are: create-or-update, update-only, create-all, e-books"):
        library.job_spec("ebooks")
    changed = AuditEntry.objects.get(action="Changed action profile", user=admin)
    assert changed.subject == "Vendor: name “Vendor e-books” → “Vendor”"


def test_the_api_adds_replaces_and_deletes(api_for, admin, librarian):
    api, url = api_for(admin), "/api/match-profiles"
    isbn = {"tag": "020", "code": "a"}
    body = {"name": "ISBN", "criteria": [{"comparisons": [{"incoming": isbn, "existing": isbn, "normaliser": "isbn"}]}]}

    def send(method, path, data):
        return method(path, data, content_type="application/json")

    assert send(api_for(librarian).post, url, body).status_code == 403
    added = send(api.post, url, body).json()
    assert added["profile"] == MatchSpec.model_validate(body).model_dump(mode="json")
    assert "Another match profile is named" in send(api.post, url, body | {"name": "isbn"}).text
    assert send(api.post, url, body | {"name": " "}).status_code == 422
    assert "stock profile cannot be changed" in send(api.put, f"{url}/no-matching", body).text
    send(api.put, f"{url}/{added['id']}", body | {"record_type": "bib"})
    assert api.get(f"{url}/{added['id']}").json()["profile"]["record_type"] == "bib"
    assert api.delete(f"{url}/{added['id']}").status_code == 204
    assert [each["profile"]["name"] for each in api.get(url).json()] == [each.name for each in stock.STOCK_MATCHES]
