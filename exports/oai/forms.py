import re
from typing import Any
from urllib.parse import urlencode, urlsplit

from django import forms
from django.conf import settings
from django.db import IntegrityError, transaction
from django.http import QueryDict

from accounts import audit
from accounts.models import User
from catalog.search.models import NOUNS, SavedSearch
from changes.models import Stream
from common.editing import Editing
from common.errors import InputError
from exports.feeds.forms import StreamForm
from exports.feeds.items import ONLY_READABLE, Authorities, Bibs, Holdings
from exports.marc.models import ExportProfile
from exports.oai import feeds
from exports.oai.models import Feed

ITEMS = {Bibs.name: "Bibs", Authorities.name: "Authorities", Holdings.name: "Titles, as readers get them"}
# What OAI-PMH's schemas take for a domain name.
_DOMAIN = r"[a-zA-Z][a-zA-Z0-9-]*(\.[a-zA-Z][a-zA-Z0-9-]*)+"


class FeedForm(Editing, StreamForm):
    name = forms.CharField(max_length=100, help_text="Usually whoever harvests it, such as VuFind.")
    items = forms.ChoiceField(label="Offers", choices=ITEMS)
    profile = forms.ModelChoiceField(
        ExportProfile.objects.all(),
        label="Export profile",
        required=False,
        empty_label="None",
        help_text="Without one, harvesters get every field, local notes included.",
    )
    proxied = forms.BooleanField(label="Send links through the proxy", required=False)
    record_sets = forms.BooleanField(label="Offer each record set as a set", required=False, initial=True)
    sets = forms.ModelMultipleChoiceField(
        SavedSearch.objects.all(),
        label="Saved searches to offer as sets",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    contact = forms.EmailField(required=False, help_text="The email address that harvesters are given for problems.")

    def __init__(self, data: Any = None, feed: Feed | None = None) -> None:
        super().__init__(data, initial=settings_of(feed) if feed else None)
        self.feed = feed
        self.fields["items"].disabled = bool(feed)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Feed.objects.filter(name__iexact=name).exclude(pk=self.feed.pk if self.feed else 0).exists():
            raise forms.ValidationError("There is already a feed with this name.")
        return name

    def clean_contact(self) -> str:
        contact: str = self.cleaned_data["contact"]
        if contact and not re.fullmatch(r"\S+@\S+\.\S+", contact):
            raise forms.ValidationError("OAI-PMH needs an address with no spaces, at a full domain name.")
        return contact

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        for search in given.get("sets", ()):
            if "items" in given and NOUNS[search.record_type] != given["items"]:
                self.add_error("sets", f"“{search}” is a search of {NOUNS[search.record_type]}.")
        if given.get("items") == Holdings.name:
            given["record_sets"] = False
            if "filter" in given and "readable" not in QueryDict(given["filter"]):
                given["filter"] = "&".join(filter(None, [given["filter"], ONLY_READABLE]))
        else:
            given["proxied"] = False

    def save_as(self, user: User | None) -> Feed:
        try:
            with transaction.atomic():
                return self._save(user)
        except IntegrityError:
            raise InputError(
                "Nothing was saved: its name is taken, or its profile or a search has just been deleted."
            ) from None

    def _save(self, user: User | None) -> Feed:
        given = self.cleaned_data
        feed = self.feed or Feed(namespace=_namespace())
        values = {name: given[name] for name in ("name", "profile", "proxied", "record_sets")}
        values["problem"] = ""  # The next catch-up says so if it is still there.
        values["contact"] = given["contact"] or _default_contact(user, feed)
        for name, value in values.items():
            setattr(feed, name, value)
        # The stream's name is shown only to say what uses a saved search.
        stream = {"name": f"OAI-PMH feed {feed}", "filter": given["filter"]}
        if self.feed:
            # The stream first, in the order in which a catch-up locks their rows.
            Stream.with_internal.filter(pk=feed.stream_id).update(**stream)
            feed.save(update_fields=values)
            feed.refresh_from_db()
        else:
            feed.stream = Stream.with_internal.create(items=given["items"], is_internal=True, **stream)
            feed.save()
            feeds.set_secret(feed)
        feed.searches.set(given["sets"])
        changes = audit.changes_between(_in_words(self.initial), _in_words(settings_of(feed)))
        audit.record(user, "Changed OAI-PMH feed" if self.feed else "Created OAI-PMH feed", feed, changes)
        return feed


def settings_of(feed: Feed) -> dict[str, Any]:
    """The values of the form's fields."""
    query = QueryDict(feed.stream.filter, mutable=True)
    apart = {name: query.pop(name, [""])[-1] for name in ("query", "saved", "readable")}
    return {
        "name": feed.name,
        "items": feed.stream.items,
        "filter": urlencode(list(query.lists()), doseq=True),
        "query": apart["query"],
        "saved": apart["saved"],
        "profile": feed.profile,
        "proxied": feed.proxied,
        "record_sets": feed.record_sets,
        "sets": list(feed.searches.all()),
        "contact": feed.contact,
    }


def named_form(given: dict[str, Any], feed: Feed | None = None) -> FeedForm:
    """For the API and the command, which give a profile and saved searches by name."""
    profile = ExportProfile.objects.filter(name__iexact=given["profile"].strip()).first()
    if given["profile"] and not profile:
        raise InputError(f"There is no export profile named “{given['profile']}”.")
    sets = [SavedSearch.named(name).pk for name in given["sets"]]
    return FeedForm(given | {"profile": profile and profile.pk, "sets": sets}, feed)


def _in_words(values: Any) -> dict[str, str]:
    texts = {name: ", ".join(map(str, value)) if name == "sets" else str(value or "") for name, value in values.items()}
    return dict.fromkeys(FeedForm.base_fields, "") | texts


def _namespace() -> str:
    host = urlsplit(settings.PUBLIC_URL).hostname or ""
    return host if re.fullmatch(_DOMAIN, host) else "kbapp.localhost"


def _default_contact(user: User | None, feed: Feed) -> str:
    known = [user.email if user else "", settings.DEFAULT_FROM_EMAIL]
    return next((each for each in known if re.fullmatch(rf"[\w.+-]+@{_DOMAIN}", each)), f"admin@{feed.namespace}")
