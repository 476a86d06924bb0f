"""The rules that a command's --replace, --remove and --add stand for, as yet unchecked."""

import re

from catalog.marc.record import is_control


def replacing(field: str, old: str, new: str) -> dict[str, str]:
    return {"action": "replace", "field": field, "find": old, "text": new}


def removing(field: str) -> dict[str, str]:
    return {"action": "remove_subfield" if "$" in field else "remove", "field": field}


def adding(line: str) -> dict[str, str]:
    r"""From `=590  \\$aGift`. A shell may have halved the backslashes, so missing indicators are blank."""
    tag, rest = (written := line.strip().removeprefix("="))[:3], written[3:]
    if is_control(tag) or not (parts := re.fullmatch(r"\s*([^$\s]{0,2})\s*(\$.*)", rest, re.DOTALL)):
        return {"action": "add", "field": tag, "text": rest}
    indicators = parts[1].replace("\\", "#").ljust(2, "#")
    return {"action": "add", "field": f"{tag} {indicators}", "text": parts[2]}
