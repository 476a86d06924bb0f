"""Stored searches, which outlive the tags and access statuses that they name."""

from django.db.models import Value
from django.db.models.functions import Lower

from common.errors import InputError
from holdings.models import AccessStatusType, Tag
from holdings.search import Search


def check_names(search: Search) -> None:
    """Refuse an unknown tag or access status. It matches nothing, which would empty a scheduled file or a stream."""
    for key, model, noun in (("tag", Tag, "tag"), ("access_status", AccessStatusType, "access status")):
        for name in search.criteria().get(key, ()):
            if not model.objects.alias(lower=Lower("name")).filter(lower=Lower(Value(name))).exists():
                raise InputError(
                    f"The filter names the {noun} “{name}”, which does not exist. It may have been deleted."
                )
