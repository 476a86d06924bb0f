from django.contrib.postgres.indexes import GinIndex
from django.db import migrations

USAGE_INDEX = GinIndex(fields=["headings"], name="linking_usage_headings", gin_pending_list_limit=16384)
TUNING = [
    "ALTER INDEX linking_usage_headings SET (gin_pending_list_limit = 16384)",
    # No query compares these columns with a constant, so ANALYZE need not sort samples of them.
    "ALTER TABLE linking_usage ALTER COLUMN headings SET STATISTICS 0",
    "ALTER TABLE linking_heading ALTER COLUMN text SET STATISTICS 0",
]


class Migration(migrations.Migration):
    dependencies = [("linking", "0003_dormant_index")]

    operations = [
        # Altering the index spares a large catalogue the wait for a new one.
        migrations.RunSQL(
            [*TUNING],
            migrations.RunSQL.noop,
            [migrations.RemoveIndex("usage", USAGE_INDEX.name), migrations.AddIndex("usage", USAGE_INDEX)],
        )
    ]
