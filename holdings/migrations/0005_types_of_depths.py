"""Give a title whose depth is ebook, video or audio that type. Loading its list again would find nothing to change."""

from typing import Any

from django.db import migrations

from common.bulk import execute

_TYPES = {
    "ebook": ("Book", "#book"),
    "video": ("Streaming Video", "#streamingvideo"),
    "audio": ("Streaming Audio", "#streamingaudio"),
}


def type_by_depth(apps: Any, schema_editor: Any) -> None:
    for depth, (label, term) in _TYPES.items():
        execute(
            """UPDATE holdings_holding
               SET resource_type = %(label)s, own_version = own_version + 1,
                   terms = ts_delete(terms, '#' || lower(replace(resource_type, ' ', ''))) || %(term)s::tsvector
               WHERE coverage_depth = %(depth)s AND publication_type <> 'serial' AND resource_type <> %(label)s
                   AND coalesce(extra ->> 'resource_type', '') = '' """,
            {"depth": depth, "label": label, "term": term},
        )


class Migration(migrations.Migration):
    dependencies = [("holdings", "0004_joined_words")]

    operations = [migrations.RunPython(type_by_depth, migrations.RunPython.noop)]
