"""Labelled values for holdings/_facts.html, which leaves out the blank ones."""

from typing import Any

from holdings.columns import RECORD_SEPARATOR
from holdings.coverage import LIFTED, explain_embargo
from holdings.effective import NO_PROXY
from holdings.entries import Entry
from holdings.models import CustomLabel, Holding

Facts = list[tuple[str, Any]]


def proxy_text(proxy: str, inherited: bool) -> str:
    return "None" if proxy in ("", NO_PROXY) else f"{proxy} (inherited)" if inherited else proxy


def _of_each_range(values: list[str]) -> str:
    return RECORD_SEPARATOR.join(value or "not given" for value in values) if len(set(values)) > 1 else values[0]


def about(holding: Holding, values: dict[str, Any]) -> Facts:
    """`values` are the holding's effective ones."""
    return [
        ("Alternate titles", values["alternate_titles"]),
        ("Publication type", holding.resource_type),
        ("Publisher", holding.publisher_name),
        ("Contributors", values["contributors"]),
        ("Edition", values["edition"]),
        ("Published", holding.date_monograph_published_print or holding.date_monograph_published_online),
        ("ISSN, print", values["issn_print"]),
        ("ISSN, online", values["issn_online"]),
        ("ISBN, print", values["isbn_print"]),
        ("ISBN, online", values["isbn_online"]),
        ("Subjects", values["subjects"]),
        ("Peer reviewed", {True: "Yes", False: "No"}.get(values["peer_reviewed"])),
        ("Description", values["description"]),
        ("Title id", holding.title_id),
    ]


def access(holding: Holding, entry: Entry, values: dict[str, Any]) -> Facts:
    reason = f" ({values['hidden_reason']})" if values["hidden_reason"] else ""
    return [
        ("Status", "Withdrawn" if holding.withdrawn else "Selected" if values["selected"] else "Not selected"),
        ("Access status", values["access_status"]),
        ("In force", entry.access_in_words),
        ("Managed coverage", holding.managed_coverage),
        ("Custom coverage", values["custom_coverage"]),
        ("Coverage statement", values["coverage_statement"]),
        ("Managed embargo", explain_embargo(holding.managed_embargo)),
        ("Custom embargo", "Lifted" if entry.custom_embargo == LIFTED else explain_embargo(entry.custom_embargo)),
        ("Coverage depth", _of_each_range([each.depth for each in entry.supplied])),
        ("Source’s note", holding.notes),
        ("Show to patrons", ("No" if values["hidden"] else "Yes") + reason),
        ("Proxy", proxy_text(values["proxy"], values["proxy_inherited"])),
        ("URL", _of_each_range([each.address for each in entry.supplied])),
        *((name, values[f"custom_value_{number}"]) for number, name in CustomLabel.names().items()),
    ]
