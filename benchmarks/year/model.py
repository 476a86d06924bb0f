"""What the library should have, by the rules in the manual. It uses nothing of kbapp's."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

# A record's fields in MarcEdit's notation, sorted.
Lines = tuple[str, ...]

SUPPRESSED = "=999  fs$aSuppressed from discovery"
CHECKED = "checked by the library"


class Authority(NamedTuple):
    is_name: bool
    # Its subfields, oldest form first.
    forms: tuple[str, ...]

    def lines(self, lccn: str) -> list[str]:
        kind = "00  1\\" if self.is_name else "50  \\\\"
        return [
            f"=001  {lccn}",
            "=003  DLC",
            f"=008  800101n|_azannaabn__________|a_a{'a' if self.is_name else 'n'}a______".replace("_", "\\"),
            f"=010  \\\\$a{lccn}",
            f"=1{kind}{self.forms[-1]}",
            *(f"=4{kind}{form}" for form in self.forms[:-1]),
        ]


class Work(NamedTuple):
    """What all of a book's suppliers agree on. The author and subject are LCCNs."""

    oclc: int
    title: str
    author: str
    subject: str


class Copy(NamedTuple):
    """One supplier's record of a work. Its headings may be out of date."""

    subtitle: str
    link: str
    author: str
    subject: str

    def lines(self, work: Work, supplier: str) -> list[str]:
        return [
            f"=001  {supplier.lower()}{work.oclc}",
            f"=003  {supplier}",
            f"=035  \\\\$a(OCoLC){work.oclc}",
            f"=100  1\\{self.author}.",
            f"=245  10$a{work.title} :$b{self.subtitle}",
            f"=650  \\0{self.subject}$xHistory.",
            f"=856  40$u{self.link}",
        ]


@dataclass(frozen=True)
class Bib:
    # The supplier whose description it has, and those whose description it once had.
    describer: str
    subtitle: str
    former: frozenset[str] = frozenset()
    # With none, it is deleted.
    copies: dict[str, Copy] = field(default_factory=dict)
    notes: frozenset[str] = frozenset()
    has_own_title: bool = False
    is_suppressed: bool = False


class Title(NamedTuple):
    """A row of a title list. The names are KBART's."""

    title_id: str
    publication_title: str
    date_first_issue_online: str
    title_url: str


# Each bib that a batch edit changed, before and after.
Edit = dict[Work, tuple[Bib, Bib]]


class Model:
    def __init__(self) -> None:
        self.authorities: dict[str, Authority] = {}
        self.bibs: dict[Work, Bib] = {}
        self.packages: dict[str, list[Title]] = {}
        # By `title_id`. It outlasts a title's withdrawal.
        self.hidden: set[str] = set()

    def heading(self, lccn: str) -> str:
        return self.authorities[lccn].forms[-1]

    def supplied_by(self, supplier: str) -> dict[Work, Copy]:
        return {work: bib.copies[supplier] for work, bib in self.bibs.items() if supplier in bib.copies}

    def receive(self, supplier: str, work: Work, copy: Copy) -> None:
        bib = self.bibs.get(work) or Bib(supplier, copy.subtitle)
        earlier = bib.copies.get(supplier)
        replaces_description = not earlier or bib.describer not in bib.copies
        if not bib.has_own_title and (replaces_description or copy.subtitle != earlier.subtitle):
            bib = replace(bib, subtitle=copy.subtitle)
        if replaces_description and supplier != bib.describer:
            bib = replace(bib, describer=supplier, former=bib.former | {bib.describer})
        self.bibs[work] = replace(bib, copies=bib.copies | {supplier: copy})

    def withdraw(self, supplier: str, work: Work) -> None:
        bib = self.bibs[work]
        self.bibs[work] = replace(bib, copies={name: copy for name, copy in bib.copies.items() if name != supplier})

    def edit(self, works: list[Work], *, note: str = "", **values: bool) -> Edit:
        changed = {}
        for work in works:
            before = self.bibs[work]
            after = replace(before, notes=before.notes | ({note} - {""}), **values)
            if after != before:
                self.bibs[work], changed[work] = after, (before, after)
        return changed

    def undo(self, edit: Edit) -> None:
        """A bib that has changed since is spared."""
        self.bibs |= {work: before for work, (before, after) in edit.items() if self.bibs[work] is after}

    def bib_records(self, *, with_suppressed: bool = False) -> list[Lines]:
        live = {work: bib for work, bib in self.bibs.items() if bib.copies}
        return [self._lines(work, bib) for work, bib in live.items() if with_suppressed or not bib.is_suppressed]

    def authority_records(self) -> list[Lines]:
        return [tuple(sorted(authority.lines(lccn))) for lccn, authority in self.authorities.items()]

    def holdings(self) -> list[tuple[str, Title]]:
        return [(package, title) for package, titles in self.packages.items() for title in titles]

    def readable_titles(self) -> list[Title]:
        return [title for _, title in self.holdings() if title.title_id not in self.hidden]

    def _lines(self, work: Work, bib: Bib) -> Lines:
        subtitle = bib.subtitle + f"$c{CHECKED}" * bib.has_own_title
        lines = {f"=035  \\\\$a({supplier}){supplier.lower()}{work.oclc}" for supplier in bib.former}
        for copy in bib.copies.values():
            current = Copy(subtitle, copy.link, self.heading(work.author), self.heading(work.subject))
            lines.update(current.lines(work, bib.describer))
        lines.update(f"=590  \\\\$a{note}" for note in bib.notes)
        return tuple(sorted([*lines, *[SUPPRESSED] * bib.is_suppressed]))
