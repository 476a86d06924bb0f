"""The files that vendors send. Each is made up from the seed, and the model is told what it says."""

import gzip
import random
from collections.abc import Iterable
from itertools import count

import pymarc

from benchmarks.year.model import Authority, Copy, Model, Title, Work

NEW, DELETED, AUTHORITY = "00000nam a2200000 i 4500", "00000dam a2200000 i 4500", "00000nz  a2200000n  4500"
# No two are alike without their accents, or two authorities could be namesakes.
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstz" for vowel in "aeiouý"]
SIGN_IN_PAGE = b"<!DOCTYPE html><html><body>Please sign in.</body></html>"
BROKEN_RECORD = b"00049nam a2200037 i 4500this is no directory\x1enor\x1e\x1d"
# Enough that a file with a third of them is held.
FEWEST_TITLES, FEWEST_RECORDS = 18, 24


def marc(leader: str, lines: Iterable[str]) -> bytes:
    record = pymarc.Record(leader=leader, force_utf8=True)
    for line in lines:
        tag, content = line[1:4], line[6:].replace("\\", " ")
        if tag < "010":
            record.add_field(pymarc.Field(tag, data=content))
        else:
            subfields = [pymarc.Subfield(each[0], each[1:]) for each in content.split("$")[1:]]
            record.add_field(pymarc.Field(tag, pymarc.Indicators(*content[:2]), subfields))
    return record.as_marc()


class Vendors:
    def __init__(self, model: Model, chance: random.Random) -> None:
        self.model, self.chance = model, chance
        self.serial = count(10_000)
        self.dropped: dict[str, list[Title]] = {}
        # The works that something changes today. Nothing else may, so that the order of today's jobs cannot matter.
        self.taken: set[Work] = set()

    def word(self) -> str:
        """One that has not been used before."""
        number, base = next(self.serial), len(SYLLABLES)
        return self.chance.choice(SYLLABLES) + "".join(SYLLABLES[number // base**place % base] for place in range(3))

    def take(self, works: Iterable[Work], most: int) -> list[Work]:
        free = [work for work in works if work not in self.taken]
        self.taken.update(chosen := self.chance.sample(free, min(most, len(free))))
        return chosen

    def title_list(self, package: str) -> bytes:
        """Some titles go, one may return, some move or gain a backfile, and some are new."""
        titles, dropped = [*self.model.packages.get(package, ())], self.dropped.setdefault(package, [])
        self.chance.shuffle(titles)
        if dropped:
            titles.append(dropped.pop(0))
        if titles:
            dropped += [titles.pop(0) for _ in range(self.chance.randrange(3))]
            titles[0] = titles[0]._replace(title_url=f"https://journals.example/{self.word()}")
            titles[1] = titles[1]._replace(date_first_issue_online=self._year())
        for _ in range(max(FEWEST_TITLES - len(titles), self.chance.randrange(3))):
            key = f"j-{next(self.serial)}-x"
            titles.append(Title(key, f"Journal of {self.word()}", self._year(), f"https://journals.example/{key}"))
        self.model.packages[package] = titles
        return _kbart(titles)

    def bad_title_list(self, package: str) -> bytes:
        titles = self.model.packages[package]
        cut_short = _kbart(self.chance.sample(titles, len(titles) // 3))
        return self.chance.choice([SIGN_IN_PAGE, b"", gzip.compress(_kbart(titles), mtime=0)[:-40], cut_short])

    def authorities(self, *, new: int, renamed: int) -> bytes:
        known = self.model.authorities
        changed = {lccn: self._renamed(known[lccn]) for lccn in self.chance.sample([*known], renamed)}
        for number in range(new):
            is_name = number % 2 == 0
            lccn = f"{'n' if is_name else 'sh'}{80_000_000 + next(self.serial)}"
            changed[lccn] = self._renamed(Authority(is_name, ()))
        known |= changed
        return b"".join(marc(AUTHORITY, authority.lines(lccn)) for lccn, authority in changed.items())

    def wrong_authorities(self) -> bytes:
        """Headings that are not to last, so the model is not told."""
        chosen = self.chance.sample([*self.model.authorities.items()], 4)
        return b"".join(marc(AUTHORITY, self._renamed(authority).lines(lccn)) for lccn, authority in chosen)

    def records(self, supplier: str, *, complete: bool) -> bytes:
        """A week's deletes, changes and additions. Many additions are works that another supplier has, or had."""
        own = self.model.supplied_by(supplier)
        gone = self.take(own, self.chance.randrange(4))
        sent = {work: self._revised(work, own[work], supplier) for work in self.take(own, 4)}
        wanted = max(FEWEST_RECORDS + len(gone) - len(own), 4)
        shared = self.take((work for work in self.model.bibs if work not in own), wanted // 2)
        for work in [*shared, *(self._work() for _ in range(wanted - len(shared)))]:
            sent[work] = self._copy(work, supplier)
        for work in gone:
            self.model.withdraw(supplier, work)
        for work, copy in sent.items():
            self.model.receive(supplier, work, copy)
        if complete:
            return _bibs(self.model.supplied_by(supplier), supplier)
        return _bibs({work: own[work] for work in gone}, supplier, DELETED) + _bibs(sent, supplier)

    def cut_short(self, supplier: str) -> bytes:
        own = [*self.model.supplied_by(supplier).items()]
        return _bibs(dict(self.chance.sample(own, len(own) // 3)), supplier)

    def wrong_records(self, supplier: str) -> bytes:
        """Records that are not to last, so the model is not told."""
        works = [*self.chance.sample([*self.model.bibs], 10), *(self._work() for _ in range(5))]
        return _bibs({work: self._copy(work, supplier) for work in works}, supplier)

    def _year(self) -> str:
        return str(self.chance.randrange(1950, 2020))

    def _renamed(self, authority: Authority) -> Authority:
        form = f"$a{self.word().title()}" + ", Ann,$d1901-1980" * authority.is_name
        return authority._replace(forms=(*authority.forms, form))

    def _work(self) -> Work:
        author, subject = (
            self.chance.choice([lccn for lccn, each in self.model.authorities.items() if each.is_name == is_name])
            for is_name in (True, False)
        )
        title = " ".join(self.word() for _ in range(4)).capitalize()
        self.taken.add(work := Work(7_000_000 + next(self.serial), title, author, subject))
        return work

    def _copy(self, work: Work, supplier: str) -> Copy:
        link = f"https://{supplier.lower()}.example/{next(self.serial)}"
        return Copy(self.word(), link, self.model.heading(work.author), self.model.heading(work.subject))

    def _revised(self, work: Work, old: Copy, supplier: str) -> Copy:
        """It always has a new link. Its subtitle and headings may stay as they were."""
        new = self._copy(work, supplier)
        return new._replace(
            **{name: getattr(old, name) for name in ("subtitle", "author", "subject") if self.chance.random() < 0.6}
        )


def _kbart(titles: list[Title]) -> bytes:
    return "".join("\t".join(row) + "\n" for row in [Title._fields, *titles]).encode()


def _bibs(copies: dict[Work, Copy], supplier: str, leader: str = NEW) -> bytes:
    return b"".join(marc(leader, copy.lines(work, supplier)) for work, copy in copies.items())
