"""Feeds in the list of consumers."""

from common.errors import InputError
from exports.oai.models import Feed

RESTORED = "kbapp was restored from a backup. Its harvesters must empty their copies and harvest everything again."


def gets(feed: Feed) -> str:
    try:
        return "; ".join(filter(None, [feed.stream.kind.label, feed.stream.filter_in_words]))
    except InputError as error:
        return str(error)
