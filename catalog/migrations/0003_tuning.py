from django.db import migrations

TUNING = [
    # New words wait in a list and join the index together. A longer list makes loads cheaper and searches dearer.
    "ALTER INDEX catalog_searchentry_words SET (gin_pending_list_limit = 16384)",
    # No query is planned by these columns, so ANALYZE need not sort samples of them.
    *(
        f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0"
        for table, column in [
            ("catalog_record", "marc"),
            ("catalog_record", "checksums"),
            ("catalog_recordversion", "marc"),
            ("catalog_heading", "content"),
        ]
    ),
]


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_storage")]

    operations = [migrations.RunSQL([*TUNING], migrations.RunSQL.noop)]
