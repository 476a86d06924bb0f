"""Title lists for tests."""

from holdings.columns import KBART_COLUMNS


def line(title, **columns):
    cells = dict.fromkeys(KBART_COLUMNS, "") | {"publication_title": title} | columns
    assert len(cells) == len(KBART_COLUMNS)
    return "\t".join(cells.values())


def journal(title, issn, **columns):
    usual = {
        "print_identifier": issn,
        "date_first_issue_online": "1990",
        "title_url": f"https://journals.example/{issn}",
        "title_id": f"j{issn}",
        "coverage_depth": "fulltext",
        "publisher_name": "Example Press",
        "publication_type": "serial",
        "access_type": "P",
    }
    return line(title, **usual | columns)


def title_list(*lines):
    return "".join(f"{each}\n" for each in ("\t".join(KBART_COLUMNS), *lines))
