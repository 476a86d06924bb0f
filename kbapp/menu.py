"""What the frame around every page shows: a sidebar of what people do, and tabs for the pages of each such task."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import resolve, reverse

from accounts.models import Role, User
from jobs import dispatch


class Task(NamedTuple):
    heading: str
    label: str
    # The tabs. Each shows only to the roles that its view admits, and the sidebar leads to the first.
    pages: dict[str, str]
    # Those who may only look at these pages reach them from the home page.
    in_sidebar_from: Role = Role.LIBRARIAN


TASKS = [
    Task("", "Home", {"Home": "home"}, Role.STAFF),
    Task("", "Export manager", {"Export manager": "jobs:list"}, Role.STAFF),
    Task(
        "Find",
        "Packages and titles",
        {
            "Packages": "holdings:packages",
            "Titles": "holdings:titles",
            "Vendor changes": "history:changes",
            "Overlap": "overlap:report",
            "Search EBSCO": "holdingsiq:search",
            "Differences from EBSCO": "holdingsiq:differences",
        },
        Role.STAFF,
    ),
    Task(
        "Find",
        "Catalogue",
        {
            "Bibs": "catalog:bibs",
            "Authorities": "catalog:authorities",
            "Browse headings": "catalog:browse",
            "Saved searches": "search:saved",
        },
        Role.STAFF,
    ),
    Task(
        "Bring in",
        "Load a file",
        {"Load KBART": "kbart:load", "Import MARC": "imports:start", "Load local data": "localdata:load"},
    ),
    Task(
        "Bring in",
        "Suppliers and sources",
        {
            "MARC suppliers": "imports:record_sets",
            "Sources": "sources:list",
            "HoldingsIQ sync": "holdingsiq:connections",
            "Import profiles": "profiles:list",
        },
    ),
    Task("Correct", "Batch edit", {"Batch edit": "batch:start", "Saved rules": "batch:saved_rules"}),
    Task("Correct", "Authority control", {"Authority control": "linking:review"}),
    Task("Send out", "Export MARC", {"Export MARC": "marc_exports:start", "Export profiles": "marc_exports:profiles"}),
    Task("Send out", "Consumers", {"Consumers": "feeds:consumers"}),
    Task(
        "Set up",
        "Administration",
        {
            "System status": "status",
            "Users": "accounts:users",
            "Audit trail": "accounts:audit",
            "Labels and statuses": "holdings:settings",
        },
    ),
]

# Pages that belong under a tab whose address theirs does not begin with.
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
    return {
        "menu": lambda: _sidebar(user.role, request.path),
        "task_tabs": lambda: _tabs(user.role, request.path),
        "no_worker": lambda: not dispatch.live_workers(),
    }


@cache
def _open_to(role: int) -> list[tuple[Task, dict[str, str]]]:
    """Each task of which the role may open a page, with those pages' labels by address."""

    def pages(task: Task) -> dict[str, str]:
        labels = {reverse(name): label for label, name in task.pages.items()}
        return {url: label for url, label in labels.items() if role >= resolve(url).func.required_role}  # type: ignore[attr-defined]

    return [(task, found) for task in TASKS if (found := pages(task))]


def _sidebar(role: int, path: str) -> dict[str, list[Link]]:
    path = next((reverse(name) for prefix, name in BELOW.items() if path.startswith(prefix)), path)
    above = (url for _, pages in _open_to(role) for url in pages if path.startswith(url) and url != "/")
    current = max(above, key=len, default=path)
    sections: dict[str, list[Link]] = {}
    for task, pages in _open_to(role):
        if role >= task.in_sidebar_from:
            (url, label), *others = pages.items()
            sections.setdefault(task.heading, []).append(Link(task.label if others else label, url, current in pages))
    return sections


def _tabs(role: int, path: str) -> list[Link]:
    """Only on a task's own pages. Those below them have breadcrumbs."""
    pages = next((pages for _, pages in _open_to(role) if path in pages and len(pages) > 1), {})
    return [Link(label, url, url == path) for url, label in pages.items()]
