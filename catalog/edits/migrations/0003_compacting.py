import django.contrib.postgres.fields
from django.db import migrations, models

from catalog.edits.models import IdRangesField

OUTCOMES = [
    ("created", "Created"),
    ("updated", "Updated"),
    ("unchanged", "Unchanged"),
    ("deleted", "Deleted"),
    ("skipped", "Skipped"),
    ("ambiguous", "Ambiguous"),
    ("failed", "Failed"),
    ("corrected", "Bib corrected"),
    ("not_corrected", "Bib not corrected"),
    ("restored", "Restored"),
]


class Migration(migrations.Migration):
    dependencies = [("edits", "0002_earlier_jobs")]

    operations = [
        migrations.AddField("edit", "pruned_by", models.BigIntegerField(null=True)),
        migrations.CreateModel(
            "CompactEntries",
            [
                ("digest", models.UUIDField(primary_key=True, serialize=False)),
                ("outcome", models.TextField(choices=OUTCOMES, db_collation="C")),
                ("found_version", models.IntegerField(null=True)),
                ("record_ids", IdRangesField()),
                ("job_ids", django.contrib.postgres.fields.ArrayField(models.BigIntegerField())),
            ],
            {"verbose_name_plural": "compact entries"},
        ),
    ]
