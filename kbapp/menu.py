"""What the frame around every page shows."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import NoReverseMatch, resolve, reverse

from accounts.models import User
from jobs import dispatch

# A link shows only to the roles that its view admits.
MENU = {
    "": {"Home": "home", "Export manager": "jobs:list"},
    "Knowledge base": {
        "Packages": "holdings:packages",
        "Titles": "holdings:titles",
        "Overlap": "overlap:report",
        "Search EBSCO": "holdingsiq:search",
        "Load KBART": "kbart:load",
        "HoldingsIQ sync": "holdingsiq:connections",
    },
    "Catalogue": {
        "Bibs": "catalog:bibs",
        "Authorities": "catalog:authorities",
        "Browse headings": "catalog:browse",
        "Authority control": "linking:review",
        "Import MARC": "imports:start",
        "Import profiles": "profiles:list",
        "Export MARC": "marc_exports:start",
    },
    "Deliveries": {"Saved exports": "feeds:saved", "Change streams": "feeds:streams"},
    "Administration": {
        "Labels and statuses": "holdings:settings",
        "Users": "accounts:users",
        "Audit trail": "accounts:audit",
        "System status": "status",
    },
}


@dataclass
class Link:
    label: str
    url: str
    current: bool = False


def context(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    # Callables, so that htmx fragments, which have no frame, pay nothing.
    return {"menu": lambda: _menu(user, request.path), "no_worker": lambda: not dispatch.live_workers()}


def _menu(user: User, path: str) -> dict[str, list[Link]]:
    sections: dict[str, list[Link]] = {}
    for heading, entries in MENU.items():
        for label, name in entries.items():
            try:
                url = reverse(name)
            except NoReverseMatch:
                continue
            if user.role >= resolve(url).func.required_role:  # type: ignore[attr-defined]
                sections.setdefault(heading, []).append(Link(label, url))
    containing = [link for links in sections.values() for link in links if path.startswith(link.url)]
    nearest = max(containing, key=lambda link: len(link.url), default=None)
    if nearest and (nearest.url != "/" or path == "/"):
        nearest.current = True
    return sections
