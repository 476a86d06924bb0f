from django.db import migrations

_KEY = "ALTER TABLE catalog_record DROP CONSTRAINT catalog_record_pkey, ADD PRIMARY KEY (id)"


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_count_of_writes")]

    # So that an export of everything, or a change stream, can list records without reading them.
    operations = [migrations.RunSQL(f"{_KEY} INCLUDE (record_type, deleted, undone, version)", _KEY)]
