"""FOLIO's own test inputs, stored here and exported through its API, against the files that it expects."""

import json
import re

import pytest

from holdings import annotating
from holdings.columns import RECORD_SEPARATOR
from holdings.coverage import format_ranges
from holdings.details import save_details, save_package_details
from holdings.models import AccessStatusType, Agreement, HoldingDetails, Note
from holdings.versions import change_package
from tests.exports.eholdings.support import export, wiley
from tests.holdings.factories import make_package, row

CASES = [
    "package_export",
    "package_export_with_3_titles",
    "package_export_with_same_title_names",
    "package_export_with_title_agreements",
    "resource_export",
    "single_package_export",
]


def details_of(title):
    def listed(name, shape):
        return RECORD_SEPARATOR.join(shape.format(**each) for each in title[name])

    identifiers = {
        f"{kind}_{medium}".lower(): ", ".join(
            each["id"] for each in title["identifiers"] if (each["type"], each["subtype"]) == (kind, medium)
        )
        for kind in ("ISSN", "ISBN")
        for medium in ("Print", "Online")
    }
    return HoldingDetails(
        contributors=listed("contributors", "{contributor} ({type})"),
        subjects=listed("subjects", "{subject}"),
        edition=title.get("edition", ""),
        peer_reviewed=title.get("isPeerReviewed"),
        is_custom=title["isTitleCustom"],
        custom_coverage=format_ranges((c["beginCoverage"], c["endCoverage"]) for c in title["customCoverages"]),
        custom_embargo=str(title["customEmbargoPeriod"]["embargoValue"] or ""),
        coverage_statement=title.get("coverageStatement", ""),
        proxy=title["proxy"]["id"],
        proxy_inherited=title["proxy"]["inherited"],
        **identifiers,
    )


def access_status(record):
    names = [each["attributes"]["name"] for each in record.get("included", []) if each["type"] == "accessTypes"]
    return AccessStatusType.objects.get_or_create(name=names[0])[0] if names else None


def annotate(owner, notes, agreements):
    for note in notes:
        text = {name: note[name] for name in ("type", "title", "content")}
        annotating.save_note(Note(**annotating.owned_by(owner), **text, updated_at=note["metadata"]["updatedDate"]))
    for each in agreements:
        values = {"name": each["name"], "start_date": each["startDate"], "status": each["agreementStatus"]["label"]}
        annotating.link_agreement(owner, Agreement.objects.create(**values))


def store(case):
    def notes(record):
        return case["notes"].get(record["id"], {}).get("notes", [])

    record, about = case["package"]["data"], case["package"]["data"]["attributes"]
    titles = {resource["id"].split("-")[2]: resource["attributes"] for resource in case["resources"]}
    rows = [
        row(
            title["name"],
            key=key,
            title_id=str(title["titleId"]),
            title_url=title.get("url", ""),
            publisher_name=title["publisherName"],
            extra={"resource_type": title["publicationType"]},
        )
        for key, title in titles.items()
    ]
    package = make_package(about["name"], rows, provider=about["providerName"], folio_id=record["id"])
    token = case["provider"] and case["provider"]["data"]["attributes"]["providerToken"]
    save_package_details(
        package,
        provider_token=token and (token["prompt"], token["value"]),
        package_type=about["packageType"],
        selected=about["isSelected"],
        content_type=about["contentType"],
        select_new_titles=about["allowKbToAddTitles"],
        token_prompt=about["packageToken"]["prompt"],
        token_value=about["packageToken"]["value"],
        proxy=about["proxy"]["id"],
        proxy_inherited=about["proxy"]["inherited"],
    )
    change_package(package, access_status=access_status(case["package"]))
    annotate(package, notes(record), case["packageAgreements"])
    save_details(package, {key: details_of(title) for key, title in titles.items()})
    for resource, (key, title) in zip(case["resources"], titles.items(), strict=True):
        holding = package.holdings.get(key=key)
        annotating.customise(holding, access_status=access_status(resource))
        lines = [
            line for line in case["titleAgreementLines"] if line["reference"] == f"{record['id']}-{title['titleId']}"
        ]
        annotate(holding, notes(resource), [line["owner"] for line in lines])


@pytest.mark.parametrize("name", CASES)
def test_the_file_is_the_one_that_folio_expects(name, shared_data, api_for, librarian, work):
    folder = shared_data / "eholdings" / "released"
    case = json.loads((folder / f"{name}.json").read_text())
    store(case)
    config = case["eHoldingsExportConfig"]
    # FOLIO drops this without a word, and we refuse it.
    config["titleSearchFilters"] = (config.get("titleSearchFilters") or "").replace("&InvalidFilter", "")
    api = api_for(librarian)

    body = {"type": "E_HOLDINGS", "exportTypeSpecificParameters": {"eHoldingsExportConfig": config}}
    job = api.post("/data-export-spring/jobs", body, content_type="application/json").json()
    work()

    download = api.get(f"/data-export-spring/jobs/{job['id']}/download")
    assert download.getvalue() == (folder / f"{name}.csv").read_bytes().replace(b",5 null,", b",5,")


def test_two_tables_with_a_column_for_each_note(db):
    package = wiley()
    fields = ["titleName", "ISBNOnline", "titleAccessStatusType"]

    job, files = export(
        package,
        format="folio",
        package_fields=["packageName"],
        title_fields=fields,
        additional_fields=["tags", "notes"],
    )

    note = "2026-03-04 15:06:07.089Z;General note"
    assert re.fullmatch(
        rf"\d{{4}}-\d\d-\d\d_\d\d-\d\d-\d\d_\d{{4}}_{package.folio_id}_package.csv", job.downloads[0].name
    )
    assert [data.decode() for data in files.values()] == [
        "Package Name,Package Tags,Package Note 1\n"
        f"Wiley Online Library,Big,{note};Contact;Ask Jo\n"
        "Title Name,ISBN Online,Title Access Status Type,Title Tags,Title Note 1,Title Note 2\n"
        "'=1+1,,-,,,\n"
        f'Zoo Biology,,Trial,Core | Review,{note};New;Renew,"{note};Old;First line\\nsecond"\n'
        '"Ångström, ""the"" book",9781444316971 | 9781282461215,-,,,\n'
    ]
