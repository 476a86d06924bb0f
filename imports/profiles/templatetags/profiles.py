"""A match or action profile in words, for the pages that show one."""

from django import template

from catalog.normalisers import NORMALISERS
from imports.profiles.forms import ON_MATCH, ON_NO_MATCH, RECORD_TYPES
from imports.profiles.specs import ActionSpec, Criterion, MatchSpec

register = template.Library()

Facts = dict[str, list[str]]

_REPLACES = "The whole record, dropping local edits and other suppliers’ links"
_MERGES = "Any field, keeping local edits and other suppliers’ links"


@register.filter
def facts(spec: MatchSpec | ActionSpec) -> list[tuple[str, list[str]]]:
    """Labels, each with its lines of text."""
    found = _match_facts(spec) if isinstance(spec, MatchSpec) else _action_facts(spec)
    return [(label, lines) for label, lines in found.items() if lines]


def _match_facts(spec: MatchSpec) -> Facts:
    steps = [_criterion(criterion) for criterion in spec.criteria]
    steps += ["Identical content, which counts as unchanged"] if spec.identical else []
    checked = [
        str(number)
        for number, each in enumerate(spec.criteria, 1)
        if each.check_title and spec.takes("bib") and each.record_type != "authority"
    ]
    return {
        "Record type": [RECORD_TYPES[spec.record_type]],
        "Tries in order": [f"{number}. {step}" for number, step in enumerate(steps, 1)] or ["Nothing"],
        "Keeps apart": [f"Another work, volume, edition or form ({', '.join(checked)})"] if checked else [],
    }


def _criterion(criterion: Criterion) -> str:
    text = " and ".join(
        str(each) if each.normaliser == "exact" else f"{each} ({NORMALISERS[each.normaliser].label})"
        for each in criterion.comparisons
    )
    if criterion.record_type != "any":
        text += f", for {RECORD_TYPES[criterion.record_type].lower()}"
    return text if criterion.deletes else f"{text}, never for a delete"


def _action_facts(spec: ActionSpec) -> Facts:
    updated = [str(place) for place in spec.only_fields] or [_REPLACES if spec.replace_whole else _MERGES]
    return {
        "On a match": [ON_MATCH[spec.on_match]],
        "With no match": [ON_NO_MATCH[spec.on_no_match]],
        "Updates": updated if spec.on_match == "update" else [],
        "Protects": [str(rule) for rule in spec.protections],
        "On the way in": [str(rule) for rule in spec.rules],
        "New authorities": ["Only those that some bib uses"] if spec.only_used_authorities else [],
        "Older records": ["Skipped, by 005"] if spec.skip_older else [],
        "Linked headings": ["Get their authority's $0"] if spec.write_identifiers else [],
    }
