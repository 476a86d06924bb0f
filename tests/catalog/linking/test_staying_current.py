"""Links are kept current write by write. A few headings in many roles make the rare meetings common."""

import random

import pytest

from catalog.linking import links
from catalog.linking.models import Heading
from catalog.linking.review import decisions
from tests.catalog.linking.support import authority, bib, to_review
from tests.imports.support import run_import, run_undo

TOPICS = ["Kings", "KINGS", "Rulers", "Kings history", "Kings$xHistory", "Rulers$xHistory", "Kings$xHistory$vDrama"]


def any_record(pick):
    def number():
        return f"sh{pick.randint(1, 4)}"

    if pick.random() < 0.4:
        subjects = (f"650  0$a{pick.choice(TOPICS)}" + f"$0{number()}" * (pick.random() < 0.25) for _ in range(3))
        return bib(pick.randint(1, 6), *subjects)
    status = pick.choice("nnnnnnnnddsx")
    lines = [f"{pick.choice(['150'] * 9 + ['151'])}   $a{pick.choice(TOPICS)}"]
    lines += [f"450   $a{topic}" for topic in pick.sample(TOPICS, pick.randrange(3))]
    lines += [f"682   $0(DLC){number()}" for _ in range(pick.randrange(3)) if status != "n"]
    return authority(number(), *lines, thesaurus=pick.choice("aaaaaaac"), status=status)


def every_link():
    return {heading.id: heading.link for heading in Heading.objects.all()}


@pytest.mark.parametrize("seed", range(8))
def test_resolving_every_heading_again_changes_nothing(db, seed):
    pick, imports = random.Random(seed), []
    for _ in range(12):
        chance = pick.random()
        if chance < 0.7 or not imports:
            imports.append(run_import([any_record(pick) for _ in range(pick.randint(1, 8))]))
        elif chance < 0.9:
            run_undo(imports.pop())
        else:
            ids = sorted(every_link())[:: pick.randint(2, 9)]
            decisions.accept(dict.fromkeys(ids)) if pick.random() < 0.5 else decisions.reject(ids)
        before = every_link()
        links.refresh(before)
        assert every_link() == before


def test_a_reference_that_an_authority_gains_or_loses_reaches_the_bibs_that_have_it(db):
    run_import([authority("sh1", "150   $aKings", "450   $aMonarchs"), bib(1, "650  0$aMonarchs", "650  0$aRulers")])
    run_import([authority("sh1", "150   $aKings", "450   $aRulers")])
    assert to_review() == [("Rulers", "see_from")]
