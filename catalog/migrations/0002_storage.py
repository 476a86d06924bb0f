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


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial")]

    operations = [migrations.RunSQL([*UNCOMPRESSED], migrations.RunSQL.noop)]
