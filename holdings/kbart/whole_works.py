"""A book or a film has a year of publication, not a range of coverage.

Phase I has no column for it, so OCLC's lists put it in date_first_issue_online, where it would read "to Present".
"""

from itertools import compress

from holdings.identifiers import read_identifiers

WHOLE_DEPTHS = frozenset(("ebook", "video", "audio"))


def date_whole_works(columns: dict[str, list[str]]) -> None:
    """Move a whole work's lone first date to its date of publication or, if it has another, end the range with it."""
    if "monograph" not in columns["publication_type"] and WHOLE_DEPTHS.isdisjoint(columns["coverage_depth"]):
        return
    names = ("date_first_issue_online", "date_last_issue_online", "date_monograph_published_print")
    first, last, published = copies = [list(columns[name]) for name in names]  # missing columns share one list
    columns.update(zip(names, copies, strict=True))
    for index in compress(range(len(first)), first):
        if not last[index] and _is_whole_work(columns, index):
            if published[index] in ("", first[index]):
                published[index], first[index] = first[index], ""
            else:
                last[index] = first[index]


def _is_whole_work(columns: dict[str, list[str]], index: int) -> bool:
    if stated := columns["publication_type"][index]:
        return stated == "monograph"
    if columns["coverage_depth"][index] not in WHOLE_DEPTHS:
        return False
    # With an ISSN alone it is a video journal or a book series.
    issns, isbns, _ = read_identifiers(f"{columns['print_identifier'][index]};{columns['online_identifier'][index]}")
    return bool(isbns or not issns)
