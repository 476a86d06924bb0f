"""A version rises when, and only when, something in the exported row changes."""

from contextlib import contextmanager
from datetime import date

import pytest

from holdings import annotating
from holdings.details import save_details, save_package_details
from holdings.models import AccessStatusType, Agreement, Holding, HoldingDetails, Note, Package, Tag
from holdings.versions import change_package, change_provider
from tests.holdings.factories import holding, make_package


@pytest.fixture
def package(db):
    make_package("Other", ["Z"], provider="Elsewhere")
    return make_package("P", ["A", "B"], folio_id="1-2")


def versions():
    holdings = Holding.objects.with_version().values_list("publication_title", "version")
    return dict([*holdings, *Package.objects.values_list("name", "version")])


@contextmanager
def rising(*names):
    before = versions()
    yield
    after = versions()
    assert all(after[name] >= before.get(name, 0) for name in after)
    assert {name for name in after if after[name] != before.get(name)} == set(names)


def test_tags(package):
    a, b = holding(package, "A").pk, holding(package, "B").pk
    with rising("A"):
        annotating.tag_holdings([a], add=["Core"])
    with rising():
        assert annotating.tag_holdings([a], add=["CORE"], remove=["Absent"]) == 0
    with rising("P"):
        annotating.tag(package, add=["core", "Big"])
    with rising("A", "P"):
        annotating.rename_tag(Tag.objects.get(name="Core"), "Anchor")
    assert (Package.objects.get(name="P").tags, holding(package, "A").local.tags) == (["Anchor", "Big"], ["Anchor"])
    with rising("A"):
        annotating.tag_holdings([a, b], remove=["anchor"])
    with rising("P"):
        annotating.rename_tag(Tag.objects.get(name="Big"), None)


def test_setting_a_value_that_was_not_fetched(package):
    with rising("A"):
        annotating.customise(holding(package, "A"), hidden=False)
    with rising():
        annotating.customise(holding(package, "A"), hidden=False, selected=True)
        annotating.customise(holding(Package.objects.get(name="Other"), "Z"), hidden=False)


def test_notes_and_agreements(package):
    note = Note(holding=holding(package, "A"), title="First")
    agreement = Agreement.objects.create(name="Deal", start_date=date(2024, 1, 1))
    with rising("A"):
        annotating.save_note(note)
    with rising("B", "P"):
        annotating.link_agreement(holding(package, "B"), agreement)
        annotating.link_agreement(package, agreement)
    with rising():
        annotating.save_note(note)
        annotating.save_agreement(agreement)
        annotating.link_agreement(package, agreement)
    with rising("B", "P"):
        agreement.status = Agreement.Status.CLOSED
        annotating.save_agreement(agreement)
    with rising("P"):
        annotating.unlink_agreement(package, agreement)
    with rising("A", "B"):
        annotating.delete_note(note)
        annotating.delete_agreement(agreement)


def test_access_status_types(package):
    status = AccessStatusType.objects.create(name="Trial")
    with rising("A", "P"):
        annotating.customise(holding(package, "A"), access_status=status)
        change_package(package, access_status=status)
    with rising():
        status.description = "Not exported"
        annotating.save_access_status(status)
    with rising("A", "P"):
        status.name = "On trial"
        annotating.save_access_status(status)
    with rising("A", "P"):
        annotating.delete_access_status(status)


def test_what_titles_take_from_their_package(package):
    with rising("Renamed", "A", "B"):
        change_package(package, name="Renamed")
    with rising("Renamed", "A", "B"):
        change_provider(package.provider, name="New name")
    with rising():
        annotating.customise(holding(package, "A"), selected=True)
    with rising("Renamed", "B"):
        change_package(package, selected=False)
    with rising("A"):
        annotating.customise(holding(package, "A"), proxy="own")
    with rising("Renamed", "B"):
        change_package(package, proxy="ezproxy")
    with rising("Renamed"):
        change_package(package, token_value="t")


def test_fetched_details_count_only_when_they_differ_and_yield_to_librarians(package):
    with rising("A"):
        save_details(package, {"A": HoldingDetails(subjects="Botany"), "Unknown": HoldingDetails()})
    with rising("P"):
        save_package_details(package)
    with rising("P"):
        change_package(package, content_type="Print")
    with rising():
        save_details(package, {"A": HoldingDetails(subjects="Botany")})
        save_package_details(package, content_type="E-Book", provider_token=("", ""))
    assert package.content_type == "Print"
