"""Sample imports of invented records: a load, a supplier's e-books, an update that corrects bibs, and a dry run."""

from django.core.files.base import ContentFile

from accounts.models import User
from holdings.models import Holding, Package
from imports.forms import OptionsForm
from imports.models import RecordSet
from jobs.waiting import wait

# Number, tag, indicators and heading, and a see-from reference.
AUTHORITIES = {
    "n2099000001": ("100", "1\\$aOkonedo, Marguerite,$d1931-", "1\\$aOkonedo, M.$q(Marguerite),$d1931-"),
    "n2099000002": ("100", "1\\$aDvořáčková, Ludmila,$d1902-1988", "1\\$aDvorackova, Lida,$d1902-1988"),
    "n2099000003": ("100", "1\\$aHayashida, Ren,$d1964-", "1\\$a林田蓮,$d1964-"),
    "n2099000004": ("100", "1\\$aḤaddād, Nūr,$d1971-", "1\\$aحداد، نور،$d1971-"),
    "n2099000005": ("100", "1\\$aBar-Lev, Tamar,$d1958-", "1\\$aבר-לב, תמר,$d1958-"),
    "n2099000006": ("110", "2\\$aEstuary Research Trust (Saltmouth)", "2\\$aERT (Saltmouth)"),
    "sh2099000001": ("150", "\\\\$aLighthouse men", "\\\\$aLightkeepers"),
    "sh2099000002": ("150", "\\\\$aSalt marsh ecology", "\\\\$aTidal marsh ecology"),
    "sh2099000003": ("150", "\\\\$aBookbinding", "\\\\$aBinding of books"),
    "sh2099000004": ("150", "\\\\$aStreet-railroads", "\\\\$aTrams"),
}
# Title, year, author and subject.
BIBS = [
    ("Keeping the light", 1974, "n2099000001", "sh2099000001"),
    ("Letters from a rock station", 1981, "n2099000001", "sh2099000001"),
    ("Knižní vazba v Čechách", 1956, "n2099000002", "sh2099000003"),
    ("Sewn boards and paste papers", 1963, "n2099000002", "sh2099000003"),
    ("Romen densha no machi", 2004, "n2099000003", "sh2099000004"),
    ("Last tram to the harbour", 2011, "n2099000003", "sh2099000004"),
    ("Samphire and sea lavender", 2016, "n2099000004", "sh2099000002"),
    ("Binders of the old city", 1999, "n2099000005", "sh2099000003"),
    ("Forty years of tide gauges", 2021, "n2099000006", "sh2099000002"),
]
NEW_HEADINGS = {"n2099000001": "1\\$aOkonedo, Marguerite,$d1931-2024", "sh2099000001": "\\\\$aLighthouse keepers"}
PROPOSED_HEADINGS = {"sh2099000004": "\\\\$aStreetcar lines"}
HOLDINGS_RECORD = ["=LDR  00000nx  a22000001n 4500", "=001  h1", "=852  0\\$aMain library$hZ271"]
# The supplier has records for the first few titles of the package of this name, so a comparison finds gaps.
SUPPLIER, EBOOKS = "Northfield eBooks", 12


def load(admin: User) -> None:
    _import("authorities.mrk", [_authority(number) for number in AUTHORITIES], admin)
    _import("books.mrk", [*(_bib(number, *bib) for number, bib in enumerate(BIBS, 1)), HOLDINGS_RECORD], admin)
    for package in Package.objects.filter(name=SUPPLIER)[:1]:
        RecordSet.objects.get_or_create(name=SUPPLIER, defaults={"package": package})
        _import("ebooks.mrk", [*map(_ebook, package.holdings.order_by("pk")[:EBOOKS])], admin, record_set=SUPPLIER)
    _import("authority-update.mrk", [_authority(*change) for change in NEW_HEADINGS.items()], admin)
    _import("next-update.mrk", [_authority(*change) for change in PROPOSED_HEADINGS.items()], admin, dry_run=True)


def _import(name: str, records: list[list[str]], admin: User, **options: object) -> None:
    form = OptionsForm(options)
    form.full_clean()
    text = "\n\n".join("\n".join(lines) for lines in records)
    wait(form.submit_file(ContentFile(text.encode(), name), admin))


def _authority(number: str, new_heading: str = "") -> list[str]:
    tag, heading, reference = AUTHORITIES[number]
    uses = "babn" if tag == "150" else "aabn"
    return [
        f"=LDR  00000{'c' if new_heading else 'n'}z  a2200000n  4500",
        f"=001  {number}",
        f"=008  240115n| azann{uses}          |a {'aaa' if tag == '100' else 'ana'}      ",
        f"=010  \\\\$a{number}",
        f"={tag}  {new_heading or heading}",
        *(f"=4{tag[1:]}  {each}" for each in (reference, new_heading and heading) if each),
    ]


def _bib(number: int, title: str, year: int, author: str, subject: str) -> list[str]:
    tag, name, _ = AUTHORITIES[author]
    return [
        "=LDR  00000nam a2200000 i 4500",
        f"=001  demo{number:04}",
        "=003  Demo",
        f"=008  240115s{year}    enk           000 0 eng d",
        f"={tag}  {name}{'' if name.endswith('-') else ','}$eauthor.",
        f"=245  10$a{title}.",
        f"=264  \\1$aSaltmouth :$bBreakwater Press,$c{year}.",
        f"=300  \\\\$a{140 + 23 * number} pages ;$c22 cm",
        f"=650  \\0{AUTHORITIES[subject][1][2:]}$xHistory.",
    ]


def _ebook(title: Holding) -> list[str]:
    return [
        "=LDR  00000nam a2200000 i 4500",
        f"=001  nup{title.title_id}",
        "=003  Northfield",
        f"=008  240115s{title.date_monograph_published_print}    enk     o     000 0 eng d",
        f"=020  \\\\$a{title.online_identifier}",
        f"=245  00$a{title.publication_title}.",
        f"=856  40$u{title.title_url}",
    ]
