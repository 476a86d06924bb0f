"""Labelled values for holdings/_facts.html, which leaves out the blank ones."""

from typing import Any

from holdings.coverage import explain_embargo
from holdings.effective import NO_PROXY
from holdings.models import CustomLabel, Holding

Facts = list[tuple[str, Any]]


def proxy_text(proxy: str, inherited: bool) -> str:
    return "None" if proxy in ("", NO_PROXY) else f"{proxy} (inherited)" if inherited else proxy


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


def access(holding: Holding, values: dict[str, Any]) -> Facts:
    reason = f" ({values['hidden_reason']})" if values["hidden_reason"] else ""
    return [
        ("Status", "Withdrawn" if holding.withdrawn else "Selected" if values["selected"] else "Not selected"),
        ("Access status", values["access_status"]),
        ("Managed coverage", holding.managed_coverage),
        ("Custom coverage", values["custom_coverage"]),
        ("Coverage statement", values["coverage_statement"]),
        ("Managed embargo", explain_embargo(holding.managed_embargo)),
        ("Custom embargo", "Lifted" if holding.managed_embargo and not values["embargo"] else values["custom_embargo"]),
        ("Coverage depth", holding.coverage_depth),
        ("Source’s note", holding.notes),
        ("Show to patrons", ("No" if values["hidden"] else "Yes") + reason),
        ("Proxy", proxy_text(values["proxy"], values["proxy_inherited"])),
        ("URL", holding.title_url),
        *((name, values[f"custom_value_{number}"]) for number, name in CustomLabel.names().items()),
    ]
