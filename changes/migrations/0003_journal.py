import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

# For a statement trigger whose transition table is named `written`. It takes a topic and the column of the ids.
NOTE = """
    CREATE FUNCTION changes_note() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE format(
            'INSERT INTO changes_journalentry (topic, size, item_ids)
             SELECT $1, count(*), array_agg(%I) FROM written HAVING count(*) > 0',
            TG_ARGV[1]
        ) USING TG_ARGV[0];
        RETURN NULL;
    END $$
"""
# Compressing them would slow the writers.
UNCOMPRESSED = """
    ALTER TABLE changes_journalentry
    ALTER COLUMN item_ids SET STORAGE EXTERNAL, ALTER COLUMN item_ids SET STATISTICS 0,
    ALTER COLUMN earlier_versions SET STORAGE EXTERNAL, ALTER COLUMN earlier_versions SET STATISTICS 0
"""


class Migration(migrations.Migration):
    dependencies = [("changes", "0002_collection_sequence")]

    operations = [
        migrations.CreateModel(
            name="JournalEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("topic", models.TextField()),
                ("number", models.BigIntegerField(db_default=9223372036854775807, db_index=True)),
                ("noted_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), db_index=True)),
                ("size", models.IntegerField()),
                ("item_ids", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField())),
                (
                    "earlier_versions",
                    django.contrib.postgres.fields.ArrayField(base_field=models.IntegerField(), null=True),
                ),
                ("collection", models.BigIntegerField(null=True)),
            ],
            options={"verbose_name_plural": "journal entries"},
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("collection", models.BigIntegerField(primary_key=True, serialize=False)),
                ("scope", models.TextField()),
                ("change_number", models.BigIntegerField()),
                ("found", models.IntegerField()),
                ("item_ids", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), null=True)),
                ("made_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                (
                    "stream",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="changes.stream",
                    ),
                ),
            ],
        ),
        migrations.RunSQL([UNCOMPRESSED, NOTE], ["DROP FUNCTION changes_note"]),
    ]
