from exports.eholdings.fields_page import fields_page
from tests.support import ROOT


def test_the_docs_list_the_fields_as_they_are_declared():
    assert (ROOT / "docs" / "fields.md").read_text() == fields_page(), "Run: ./run document_fields"
