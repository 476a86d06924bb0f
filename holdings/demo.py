"""Made-up packages that overlap as a library's really do."""

import random
from datetime import date

from django.db import transaction
from stdnum import ean, issn

from accounts.models import User
from holdings import annotating
from holdings.columns import KBART_COLUMNS
from holdings.details import save_details
from holdings.loading import Load, Scope
from holdings.models import AccessStatusType, Agreement, CustomLabel, HoldingDetails, Note, Package
from holdings.versions import change_package

Row = dict[str, str]

SUBJECTS = (
    "Alpine Ecology",
    "Applied Acoustics",
    "Archival Practice",
    "Baltic History",
    "Behavioural Economics",
    "Cell Signalling",
    "Climate Adaptation",
    "Coastal Engineering",
    "Comparative Law",
    "Crop Genetics",
    "Data Ethics",
    "Early Music",
    "Forest Hydrology",
    "Immunology",
    "Linguistic Typology",
    "Marine Biology",
    "Medieval Art",
    "Number Theory",
    "Palliative Nursing",
    "Polymer Chemistry",
    "Public Finance",
    "Quantum Optics",
    "Rural Sociology",
    "Soil Science",
    "Sports Medicine",
    "Translation Studies",
    "Urban Planning",
    "Volcanology",
    "Wetland Conservation",
)
JOURNAL_NAMES = ("Journal of {}", "{} Quarterly", "Annals of {}", "{} Letters", "Advances in {}", "{} Review")
BOOK_NAMES = ("Introduction to {}", "Handbook of {}", "{}: A Short History", "Methods in {}")
AUTHORS = ("Okafor", "Dvořák", "Lindqvist", "Nguyễn", "García Márquez", "O'Neill", "Tanaka", "Müller")
PUBLISHERS = ("Harbour Academic", "Northfield University Press", "Éditions du Méridien", "Linden & Rowe")


def _title(number: int, name: str, subject: str) -> Row:
    return {
        "publication_title": name.format(subject),
        "title_id": str(number),
        "publisher_name": PUBLISHERS[number % len(PUBLISHERS)],
        "coverage_depth": "fulltext",
        "access_type": "P",
    }


def _issn(number: int) -> str:
    return str(issn.format(f"{number}{issn.calc_check_digit(str(number))}"))


def _journals(chance: random.Random) -> list[Row]:
    names = [(name, subject) for subject in SUBJECTS for name in JOURNAL_NAMES]
    return [
        _title(1000 + n, *name)
        | {
            "print_identifier": _issn(9_100_000 + 37 * n),
            "online_identifier": _issn(9_200_000 + 41 * n),
            "publication_type": "serial",
            "date_first_issue_online": str(chance.randint(1925, 1992)),
        }
        for n, name in enumerate(names)
    ]


def _books(chance: random.Random) -> list[Row]:
    names = [(name, subject) for subject in SUBJECTS for name in BOOK_NAMES]
    return [
        _title(5000 + n, *name)
        | {
            "online_identifier": f"978199900{n:03}{ean.calc_check_digit(f'978199900{n:03}')}",
            "publication_type": "monograph",
            "first_author": chance.choice(AUTHORS),
            "date_monograph_published_print": str(chance.randint(2005, 2024)),
        }
        for n, name in enumerate(names)
    ]


def _from(row: Row, begin: object, end: object = "", embargo: str = "") -> Row:
    return row | {"date_first_issue_online": str(begin), "date_last_issue_online": str(end), "embargo_info": embargo}


def _publish(provider: str, name: str, rows: list[Row]) -> Package:
    # No job has number 0.
    load = Load(0)
    for row in rows:
        row["title_url"] = f"https://{provider.split()[0].lower()}.example.org/{row['title_id']}"
    cells = ([row.get(column, "") for column in KBART_COLUMNS] for row in rows)
    numbered = enumerate(zip(rows, cells, strict=True))
    load.stage((n, ("", provider, "", name), row["title_id"], values, None) for n, (row, values) in numbered)
    [package] = load.publish(load.compare(Scope()))
    load.discard()
    subjects = {
        row["title_id"]: HoldingDetails(subjects=subject, peer_reviewed=row["publication_type"] == "serial")
        for row in rows
        for subject in SUBJECTS
        if subject in row["publication_title"]
    }
    save_details(package, subjects)
    return package


@transaction.atomic
def load(admin: User) -> None:
    chance = random.Random(1)
    journals, books = _journals(chance), _books(chance)

    current = [_from(row, chance.choice((1993, 1997, 1997, 2003))) for row in chance.sample(journals, 130)]
    big_deal = _publish("Harbour Academic", "Harbour Journals Complete", current)
    backfile = [_from(row, row["date_first_issue_online"], 2004) for row in chance.sample(journals, 80)]
    archive = _publish("Stacks Digital Archive", "Arts & Sciences Backfile", backfile)
    aggregated = []
    for row in chance.sample(journals, 110):
        begin = chance.choice((1990, 1993, 2000, 2008))
        if chance.random() < 0.15:
            aggregated.append(_from(row, begin, begin + 5))
            begin += 9
        aggregated.append(_from(row, begin, embargo=chance.choice(("", "", "P12M", "P6M"))))
    aggregator = _publish("Meridian Information", "Meridian Academic Search", aggregated + books[::3])
    trial = _publish("Northfield University Press", "Northfield eBooks", books)

    statuses = {name: AccessStatusType.objects.create(name=name) for name in ("Subscribed", "Perpetual", "Trial")}
    for package, status in ((big_deal, "Subscribed"), (aggregator, "Subscribed"), (archive, "Perpetual")):
        change_package(package, access_status=statuses[status], proxy="ezproxy")
    change_package(trial, access_status=statuses["Trial"])
    CustomLabel.objects.bulk_create([CustomLabel(1, "Fund code"), CustomLabel(2, "Subject librarian")])

    agreement = Agreement.objects.create(name="Harbour consortium licence", start_date=date(2024, 1, 1))
    annotating.link_agreement(big_deal, agreement)
    annotating.tag_packages([big_deal.pk], add=["Renewal due"])
    content = "The price rises by 6% next year. Run the overlap report before the collections meeting."
    annotating.save_note(Note(package=big_deal, type="Renewal", title="Under review", content=content), str(admin))

    titles = list(big_deal.holdings.in_title_order())
    annotating.tag_holdings([title.pk for title in titles[::7]], add=["Core title"])
    annotating.tag_holdings([title.pk for title in titles[2::11]], add=["Reading list"])
    annotating.customise(titles[0], custom_value_1="SCI-204", access_status=statuses["Perpetual"])
    annotating.customise(titles[3], custom_coverage="2010/01/01 - Present")
    annotating.customise(titles[5], selected=False)
    annotating.save_note(Note(holding=titles[0], title="Bought outright up to 2020"), str(admin))
