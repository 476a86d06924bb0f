"""Whether two records that share a number describe different things.

A fact counts only when both records state it, so that a brief record can be upgraded. Each reason
has `{record}` where the stored record is to be named.
"""

from enum import Enum, auto

from catalog.headings import heading_text
from catalog.marc.record import Record
from imports import titles
from imports.descriptions import Description

_REUSED = "That number is on a record with a different %s, {record}, so its supplier may have reused it."
OTHER_TITLE = _REUSED % "title"
OTHER_HEADING = _REUSED % "heading"
OTHER_AUTHOR = _REUSED % "author"
OTHER_LCCN = "The record with that number has another LCCN."
OTHER_PART = "That number is on another volume or part, {record}."
OTHER_EDITION = "That number is on another edition, {record}."
_OTHER_FORM = "That number is on {record} in another form: %s, where this record is %s."


class Trust(Enum):
    """How much the number that matched says by itself."""

    # The supplier's own number for the record.
    OWN = auto()
    # One that the record cites, as may the records of its other volumes and forms.
    SHARED = auto()
    # One with no agency, which anyone may have used.
    BARE = auto()
    # A placeholder.
    NONE = auto()


def between(new: Description, old: Description, trust: Trust) -> str:
    """Why the incoming bib must not overlay the stored one, or "" if it may."""
    # A difference of form or part is the better reason to report, so one of edition is held until last.
    if (other_work := _other_work(new, old, trust)) in (OTHER_TITLE, OTHER_AUTHOR):
        return other_work
    for ours, theirs in ((new.carrier, old.carrier), (new.material, old.material)):
        # The same link means that a supplier has corrected a record which it had cloned from print.
        if _differ(ours, theirs) and not new.links & old.links:
            return _OTHER_FORM % (theirs, ours)
    if _is_other_part(new, old, trust):
        return OTHER_PART
    # A year alone is often corrected, and so is an ISBN.
    if _differ(new.year, old.year) and (
        _differ(new.edition, old.edition) or (trust is not Trust.OWN and _is_contradicted(new, old, trust))
    ):
        return OTHER_EDITION
    return other_work


def headings_agree(new: Record, old: Record) -> bool:
    """Whether the stored authority's heading is the incoming one's, or has become one of its references."""
    return any(
        any(titles.agree(heading, former) for heading in _headings(new, "1"))
        or any(titles.are_same(reference, former) for reference in _headings(new, "4"))
        for former in _headings(old, "1")
    )


def _headings(record: Record, block: str) -> list[str]:
    return [heading_text(content) for tag, content in record.fields if tag.startswith(block)]


def _other_work(new: Description, old: Description, trust: Trust) -> str:
    is_bare = trust in (Trust.BARE, Trust.NONE)
    agree = titles.agree(new.title, old.title) or titles.agree(new.title_proper, old.title_proper)
    if new.main_names and old.main_names and not _share_an_author(new, old):
        if not agree:
            return OTHER_TITLE
        # Under an unchanged title, the author may have been corrected.
        may_be_corrected = not is_bare and titles.are_same(new.title_proper, old.title_proper)
        is_same = _share_a_number(new, old) or (may_be_corrected and not _is_contradicted(new, old, trust))
        return "" if is_same else OTHER_AUTHOR
    if trust is not Trust.OWN and _are_rivals(new, old):
        # Their supplier tells them apart, as it does the books of a set that all cite the set's number.
        if not agree or titles.likeness(new.subtitle, old.subtitle) <= titles.HALF:
            return OTHER_TITLE
        return OTHER_EDITION if trust is Trust.NONE or _is_contradicted(new, old, Trust.OWN) else ""
    if agree or _share_a_number(new, old):
        return ""
    if is_bare:
        return OTHER_TITLE
    likeness = titles.likeness(new.title, old.title)
    if likeness > titles.HALF or _cites_title(new, old) or _cites_title(old, new):
        return ""
    may_be_retitled = likeness >= titles.HALF or _share_an_author(new, old) or bool(new.links & old.links)
    return "" if may_be_retitled and not _is_contradicted(new, old, trust) else OTHER_TITLE


def _is_other_part(new: Description, old: Description, trust: Trust) -> bool:
    if new.part_numbers and old.part_numbers:
        return new.part_numbers != old.part_numbers
    if new.part_name and old.part_name and not titles.agree(new.part_name, old.part_name):
        return True
    if trust is not Trust.SHARED:
        return False
    # The record of a set and that of one volume.
    is_part = [bool(each.part_numbers or each.part_name) for each in (new, old)]
    if is_part[0] != is_part[1] and new.title and old.title and _have_other_control_numbers(new, old):
        return True
    series = old.series_numbers
    return (
        _diverge(new.numbers_in_title, old.numbers_in_title)
        or _are_disjoint(new.linked_parts, old.linked_parts)
        or any(_are_disjoint(numbers, series.get(name, set())) for name, numbers in new.series_numbers.items())
    )


def _is_contradicted(new: Description, old: Description, trust: Trust) -> bool:
    """Whether anything besides the author and title speaks of two publications."""
    return (
        _are_disjoint(new.standard_numbers, old.standard_numbers)
        or _are_disjoint(new.lccns, old.lccns)
        or (_differ(new.year, old.year) and _differ(new.extent, old.extent))
        or (trust is not Trust.OWN and _are_rivals(new, old))
    )


def _are_rivals(new: Description, old: Description) -> bool:
    """Whether some agency has given each a number that the other lacks."""
    theirs = old.system_numbers
    return any(_diverge(numbers, theirs.get(agency, set())) for agency, numbers in new.system_numbers.items())


def _have_other_control_numbers(new: Description, old: Description) -> bool:
    return _differ(new.record.first("001"), old.record.first("001"))


def _share_an_author(new: Description, old: Description) -> bool:
    return bool(new.authors & old.names or old.authors & new.names)


def _share_a_number(new: Description, old: Description) -> bool:
    return bool(new.standard_numbers & old.standard_numbers or new.lccns & old.lccns)


def _cites_title(citing: Description, other: Description) -> bool:
    return any(titles.agree(title, other.title_proper) for title in citing.other_titles)


def _differ(first: object, second: object) -> bool:
    return bool(first and second and first != second)


def _diverge(first: set[str], second: set[str]) -> bool:
    return bool(first - second and second - first)


def _are_disjoint(first: set[str], second: set[str]) -> bool:
    return bool(first and second and first.isdisjoint(second))
