"""Invented providers, packages and titles. Each is a pure function of its number."""

from hashlib import blake2b
from typing import Any, NamedTuple

Row = dict[str, Any]
Years = tuple[int, int | None]

VENDORS = (
    "Aldermoor Press", "Brightwater Academic", "Éditions Calanque", "Dunmore & Finch",
    "Eastlake Digital", "Fjordholm Forlag", "Greyfriars Online", "Hügel Verlag",
)  # fmt: skip
SUBJECTS = (
    "Agriculture", "Anthropology", "Architecture", "Astronomy", "Biochemistry", "Cartography",
    "Chemistry", "Computing", "Criminology", "Dentistry", "Ecology", "Economics", "Education",
    "Engineering", "Epidemiology", "Folklore", "Forestry", "Genetics", "Geology", "History",
    "Hydrology", "Law", "Linguistics", "Literature", "Mathematics", "Music", "Neuroscience",
    "Nursing", "Oceanography", "Philosophy", "Physics", "Psychology", "Sociology", "Statistics",
    "Theology", "Urban Planning", "Zoology",
)  # fmt: skip
QUALITIES = (
    "Applied", "Clinical", "Comparative", "Computational", "Contemporary", "Critical", "Early",
    "Environmental", "Experimental", "Historical", "Industrial", "Medieval", "Modern", "Molecular",
    "Public", "Quantitative", "Regional", "Rural", "Social", "Theoretical", "Tropical",
)  # fmt: skip
PLACES = (
    "Africa", "the Andes", "the Arctic", "Asia", "Australia", "the Baltic", "Canada", "Côte d'Or",
    "Europe", "India", "Kraków", "México", "the Pacific", "Québec", "São Paulo", "Scotland",
    "Tōkyō", "Türkiye", "Zürich",
)  # fmt: skip
SERIAL_FORMS = (
    "Journal of {} {} in {}", "Annals of {} {} in {}", "{} {} Quarterly ({})",
    "Advances in {} {}: {}", "{} {} Review of {}", "Bulletin of {} {}, {}", "{} {} Letters ({})",
)  # fmt: skip
BOOK_FORMS = (
    "Handbook of {} {} in {}", "An Introduction to {} {} in {}", "{} {}: Lessons from {}",
    "Rethinking {} {} in {}", 'The "{}" Turn in {}: Essays from {}',
)  # fmt: skip
SURNAMES = (
    "Abara", "Bergström", "Chen", "Dubois", "Eze", "Fernández", "Gupta", "Haddad", "Ivanova",
    "Jones", "Kowalski", "Lindqvist", "Müller", "Nakamura", "O'Neill", "Papadopoulos", "Rossi",
)  # fmt: skip
COLLECTIONS = ("Collection", "Complete", "Archive", "Essentials", "Premier")
EMBARGOES = ("", "", "", "", "", "P1Y", "P6M", "P30D")
FIRST_TITLE_ID = 100_000
FIRST_PACKAGE_ID = 2_000
FIRST_VENDOR_ID = 10


class Package(NamedTuple):
    id: int
    name: str
    vendor_id: int
    vendor_name: str


class Title(NamedTuple):
    id: int
    name: str
    is_book: bool
    print_identifier: str
    online_identifier: str
    publisher: str
    author: str
    subject: str


def _dice(kind: bytes, number: int) -> bytes:
    return blake2b(b"%s%d" % (kind, number), digest_size=8).digest()


def _issn(number: int) -> str:
    digits = f"{number % 10_000_000:07}"
    check = -sum(int(digit) * (8 - place) for place, digit in enumerate(digits)) % 11
    return f"{digits[:4]}-{digits[4:]}{'0123456789X'[check]}"


def _isbn(number: int) -> str:
    digits = f"9781{number:08}"
    check = -(sum(map(int, digits[::2])) + 3 * sum(map(int, digits[1::2]))) % 10
    return f"978-1-{digits[4:8]}-{digits[8:]}-{check}"


def package(number: int, revision: int) -> Package:
    vendor = number % len(VENDORS)
    series, subject = divmod(number, len(SUBJECTS))
    name = f"{VENDORS[vendor].split()[0]} {SUBJECTS[subject]} {COLLECTIONS[number % 5]}"
    if series:
        name += f" {series + 1}"
    if revision:
        name += f" ({2025 + revision})"
    return Package(FIRST_PACKAGE_ID + number, name, FIRST_VENDOR_ID + vendor, VENDORS[vendor])


def title(number: int, revision: int) -> Title:
    dice = _dice(b"title", number)
    is_book = dice[0] < 150
    forms, identifier = (BOOK_FORMS, _isbn) if is_book else (SERIAL_FORMS, _issn)
    subject = SUBJECTS[dice[1] % len(SUBJECTS)]
    name = forms[dice[2] % len(forms)].format(
        QUALITIES[dice[3] % len(QUALITIES)], subject, PLACES[dice[4] % len(PLACES)]
    )
    if revision:
        name += f". New Series {revision}"
    return Title(
        id=FIRST_TITLE_ID + number,
        name=name,
        is_book=is_book,
        print_identifier=identifier(3_000_000 + 2 * number) if dice[5] > 30 else "",
        online_identifier=identifier(3_000_001 + 2 * number),
        publisher=VENDORS[dice[6] % len(VENDORS)],
        author=f"{SURNAMES[dice[7] % len(SURNAMES)]}, {chr(65 + dice[5] % 26)}." if is_book else "",
        subject=subject,
    )


def first_coverage(place: int) -> list[Years]:
    """The ranges that a holding starts with; about one in twenty has a gap."""
    dice = _dice(b"coverage", place)
    start = 1950 + dice[0] % 55
    if dice[1] < 13:
        return [(start, start + 5), (start + 9, None)]
    return [(start, start + 1 + dice[2] % 20 if dice[1] < 90 else None)]


def embargo(place: int, of_title: Title) -> str:
    return "" if of_title.is_book else EMBARGOES[place % len(EMBARGOES)]


def url(of_title: Title, in_package: Package, revision: int) -> str:
    return f"https://platform{revision or ''}.example.org/{in_package.id}/titles/{of_title.id}"


def row(of_title: Title, in_package: Package, years: Years, link: str, wall: str) -> Row:
    """One range of a holding. A book's "ranges" differ only in their publication years."""
    start, end = years
    serial = not of_title.is_book
    closed = serial and end is not None
    return {
        "publication_title": of_title.name,
        "print_identifier": of_title.print_identifier,
        "online_identifier": of_title.online_identifier,
        "date_first_issue_online": f"{start}-01-01" if serial else "",
        "num_first_vol_online": str(start - 1899) if serial else "",
        "num_first_issue_online": "1" if serial else "",
        "date_last_issue_online": f"{end}-12-31" if closed else "",
        "num_last_vol_online": str(end - 1899) if serial and end else "",
        "num_last_issue_online": "4" if closed else "",
        "title_url": link,
        "first_author": of_title.author,
        "title_id": str(of_title.id),
        "embargo_info": wall,
        "coverage_depth": "fulltext",
        "notes": "",
        "publisher_name": of_title.publisher,
        "publication_type": "serial" if serial else "monograph",
        "date_monograph_published_print": "" if serial else str(start),
        "date_monograph_published_online": "" if serial else str(end or start),
        "monograph_volume": "",
        "monograph_edition": "",
        "first_editor": "",
        "parent_publication_title_id": "",
        "preceding_publication_title_id": "",
        "access_type": "P",
        "package_name": in_package.name,
        "package_id": str(in_package.id),
        "vendor_name": in_package.vendor_name,
        "vendor_id": in_package.vendor_id,
        "resource_type": "Journal" if serial else "Book",
    }
