from django.template import Context, Template

from catalog.diffs import diff_records
from tests.catalog.records import authority, bib


def lines(old, new):
    return [(change.old, change.new) for change in diff_records(old, new)]


def shown(old, new, most=None):
    context = Context({"changes": diff_records(old, new), "most": most})
    return Template("{% load marc %}{% diff_table changes most %}").render(context)


def test_a_diff_pairs_changed_fields_and_ignores_our_identifiers():
    old = bib("001 1", "245 10$aEmma", "500   $aKept", "590   $aGone", "999 ff$iold")
    new = bib("001 1", "245 10$aEmma!", "500   $aKept", "650  0$aNew", "999 ff$inew", status="c")

    assert lines(old, new) == [
        (r"=LDR  00000nam\a2200000\\\4500", r"=LDR  00000cam\a2200000\\\4500"),
        ("=245  10$aEmma", "=245  10$aEmma!"),
        (r"=590  \\$aGone", ""),
        ("", r"=650  \0$aNew"),
    ]
    assert lines(old, old) == []


def test_a_heading_with_a_new_tag_has_changed_and_unrelated_notes_have_not():
    old = authority("100 1 $aSprouse", "670 00$aGone", "670 00$aTwice", "670 00$aTwice")
    new = authority("110 2 $aSprouse", "670 00$aTwice", "670 00$aTwice", "670 00$aNew")

    assert lines(old, new) == [
        (r"=100  1\$aSprouse", r"=110  2\$aSprouse"),
        ("=670  00$aGone", ""),
        ("", "=670  00$aNew"),
    ]


def test_a_field_that_moved_is_not_shown_as_removed():
    old = bib("245 10$aEmma", "650 00$aA", "651 00$aB", "590 00$aOurs")
    new = bib("245 10$aEmma", "590 00$aOurs", "650 00$aA", "651 00$aB")

    assert lines(old, new) == [("=590  00$aOurs", "=590  00$aOurs")]
    assert shown(old, new).strip() == '<p class="help">Moved, with no other change: 590</p>'


def test_the_words_that_changed_are_marked_and_escaped():
    html = shown(bib("100 1 $aTwain, M.$d1835"), bib("110 2 $aTwain, Mark <L>$cSir$d1835"))

    assert "<td><ins>110</ins></td><td><ins>2#</ins></td>" in html
    assert "<bdi>Twain,<del> M.</del></bdi> <b>$d</b> <bdi>1835</bdi>" in html
    assert "<bdi>Twain,<ins> Mark &lt;L&gt;</ins></bdi> <b>$c</b> <bdi><ins>Sir</ins></bdi> <b>$d</b>" in html


def test_a_change_that_cannot_be_seen_is_explained_and_a_long_diff_is_cut():
    html = shown(bib("245 10$aCafe\u0301"), bib("245 10$aCafé", "500   $aOne", "500   $aTwo"), most=2)

    assert "Unicode encodes its accents: 245" in html
    assert ("One" in html, "Two" in html, "And 1 more." in html) == (True, False, True)
