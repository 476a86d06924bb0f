"""Named places in a page that higher apps fill, so that a lower app never names a higher one."""

from collections import defaultdict

templates: defaultdict[str, list[str]] = defaultdict(list)


def fill(slot: str, template: str) -> None:
    templates[slot].append(template)
