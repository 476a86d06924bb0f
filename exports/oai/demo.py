"""A feed of bibs for a discovery layer, which has harvested it once."""

from django.http import QueryDict

from accounts.models import User
from catalog.search.models import SavedSearch
from common.api import valid
from exports.oai import verbs
from exports.oai.forms import named_form


def load(admin: User) -> None:
    online, _ = SavedSearch.objects.get_or_create(name="Online resources", defaults={"query": "856$u exists"})
    given = {"items": "bibs", "profile": "Without local fields", "record_sets": True, "sets": [online.name]}
    feed = valid(named_form({"name": "VuFind", **given})).save_as(admin)
    verbs.respond(feed.pk, QueryDict("verb=ListRecords&metadataPrefix=marc21"), "", "Sample data")
