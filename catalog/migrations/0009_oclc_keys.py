"""File the OCLC numbers in 001 and 019 with those in 035."""

from typing import Any

from django.db import migrations

from catalog.keys import AGENCY_AND_NUMBER, FORMER_NUMBER, SYSTEM_NUMBER
from catalog.marc import stored

BATCH_SIZE = 2000


def add_keys(apps: Any, schema_editor: Any) -> None:
    # These now compare the agency too. The next import that needs one builds it again.
    apps.get_model("catalog", "KeyIndex").objects.filter(
        definition__tag=AGENCY_AND_NUMBER, definition__normaliser__in=["oclc", "system_number"]
    ).delete()
    records = apps.get_model("catalog", "Record").objects.filter(undone=False).order_by("id")
    after = 0
    while rows := list(records.filter(id__gt=after).values_list("id", "record_type", "marc")[:BATCH_SIZE]):
        after = rows[-1][0]
        keys, ids = [], []
        for record_id, record_type, data in rows:
            record = stored.decode(bytes(data))
            for spec in (SYSTEM_NUMBER, FORMER_NUMBER):
                for value in spec.values(record):
                    keys.append(spec.key(record_type, value))
                    ids.append(record_id)
        # Clearing the checksum of a record's keys makes its next update write them all afresh.
        schema_editor.execute(
            """
            WITH added AS (
                INSERT INTO catalog_matchkey (key, record_id) SELECT * FROM unnest(%s::text[], %s::int8[])
                ON CONFLICT DO NOTHING RETURNING record_id
            )
            UPDATE catalog_record SET checksums = overlay(checksums PLACING int8send(0) FROM 1)
            WHERE id = ANY(ARRAY(SELECT record_id FROM added))
            """,
            [keys, ids],
        )


class Migration(migrations.Migration):
    dependencies = [("catalog", "0008_suppressed")]

    operations = [migrations.RunPython(add_keys, migrations.RunPython.noop)]
