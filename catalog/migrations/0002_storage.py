from django.db import migrations

# A row that fits in a page stays there as it is: compressing MARC would slow imports and exports alike.
UNCOMPRESSED = [
    *(
        f"ALTER TABLE {table} SET (toast_tuple_target = 8160), ALTER COLUMN {column} SET STORAGE EXTERNAL"
        for table, column in [
            ("catalog_record", "marc"),
            ("catalog_recordversion", "marc"),
            ("catalog_searchentry", "words"),
        ]
    ),
    "ALTER TABLE catalog_jobwrite ALTER COLUMN record_ids SET STORAGE EXTERNAL",
]
TUNING = [
    # New words wait in a list and join the index together. A longer list makes loads cheaper and searches dearer.
    # An import merges the list itself: on another connection before it is this long, and again at the end.
    "ALTER INDEX catalog_searchentry_words SET (gin_pending_list_limit = 65536)",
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
    dependencies = [("catalog", "0001_initial")]

    operations = [migrations.RunSQL([*UNCOMPRESSED, *TUNING], migrations.RunSQL.noop)]
