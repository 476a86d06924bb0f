"""What the frame around every page shows."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest
from django.urls import resolve, reverse

from accounts.models import User
from jobs import dispatch

# A link shows only to the roles that its view admits.
MENU = {
    "": {"Home": "home", "Export manager": "jobs:list"},
    "Knowledge base": {
        "Packages": "holdings:packages",
        "Titles": "holdings:titles",
        "Title changes": "history:changes",
        "Overlap": "overlap:report",
        "Search EBSCO": "holdingsiq:search",
        "Differences from EBSCO": "holdingsiq:differences",
        "Load KBART": "kbart:load",
        "Load local data": "localdata:load",
        "HoldingsIQ sync": "holdingsiq:connections",
    },
    "Catalogue": {
        "Bibs": "catalog:bibs",
        "Authorities": "catalog:authorities",
        "Saved searches": "search:saved",
        "Browse headings": "catalog:browse",
        "Authority control": "linking:review",
        "Batch edit": "batch:start",
        "Import MARC": "imports:start",
        "Record sets": "imports:record_sets",
        "Import profiles": "profiles:list",
        "Export MARC": "marc_exports:start",
    },
    "Deliveries": {"Sources": "sources:list", "Saved exports": "feeds:saved", "Change streams": "feeds:streams"},
    "Administration": {
        "Labels and statuses": "holdings:settings",
        "Users": "accounts:users",
        "Audit trail": "accounts:audit",
        "System status": "status",
    },
}

# Pages that belong under a link whose address theirs does not begin with.
BELOW = {
    "/holdings/": "holdings:packages",
    "/notes/": "holdings:packages",
    "/package-loads/": "holdings:packages",
    "/instances/": "catalog:bibs",
}


@dataclass
class Link:
    label: str
    url: str
    current: bool


def context(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    # Callables, so that htmx fragments, which have no frame, pay nothing.
    return {"menu": lambda: _menu(user, request.path), "no_worker": lambda: not dispatch.live_workers()}


@cache
def _links(role: int) -> list[tuple[str, str, str]]:
    """The heading, label and address of each link that the role may follow."""
    links = [(heading, label, reverse(name)) for heading, entries in MENU.items() for label, name in entries.items()]
    return [link for link in links if role >= resolve(link[2]).func.required_role]  # type: ignore[attr-defined]


def _menu(user: User, path: str) -> dict[str, list[Link]]:
    path = next((reverse(name) for prefix, name in BELOW.items() if path.startswith(prefix)), path)
    links = _links(user.role)
    current = max((url for *_, url in links if path.startswith(url) and url != "/"), key=len, default=path)
    sections: dict[str, list[Link]] = {}
    for heading, label, url in links:
        sections.setdefault(heading, []).append(Link(label, url, url == current))
    return sections
