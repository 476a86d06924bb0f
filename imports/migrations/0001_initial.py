import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job", "record_id", "version", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("record_id", models.BigIntegerField()),
                ("version", models.IntegerField()),
                ("record_type", models.TextField(choices=[("bib", "Bibliographic"), ("authority", "Authority")])),
                ("marc", models.BinaryField()),
                ("digest", models.BinaryField()),
                ("deleted", models.BooleanField()),
                ("label", models.TextField()),
                (
                    "job",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DraftKey",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job", "key", "record_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.TextField(db_collation="C")),
                ("record_id", models.BigIntegerField()),
                (
                    "job",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["job", "record_id"], name="imports_draftkey_record")],
            },
        ),
        migrations.CreateModel(
            name="LogEntry",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job", "position", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("position", models.IntegerField()),
                (
                    "outcome",
                    models.TextField(
                        choices=[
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
                        ],
                        db_collation="C",
                    ),
                ),
                (
                    "record_type",
                    models.TextField(blank=True, choices=[("bib", "Bibliographic"), ("authority", "Authority")]),
                ),
                ("label", models.TextField(blank=True)),
                ("matched_on", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("warnings", models.TextField(blank=True)),
                ("record_id", models.BigIntegerField(null=True)),
                ("old_version", models.IntegerField(null=True)),
                ("new_version", models.IntegerField(null=True)),
                (
                    "candidates",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), null=True, size=None
                    ),
                ),
                ("original", models.BinaryField(null=True)),
                ("unmatched", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "log entries",
                "indexes": [
                    models.Index(fields=["job", "outcome", "position"], name="imports_log_by_outcome"),
                    models.Index(
                        condition=models.Q(("warnings", ""), _negated=True),
                        fields=["job", "position"],
                        name="imports_log_warned",
                    ),
                    models.Index(
                        condition=models.Q(("unmatched", True)),
                        fields=["job", "position"],
                        name="imports_log_unmatched",
                    ),
                    models.Index(
                        condition=models.Q(("new_version__isnull", False)),
                        fields=["job", "record_id"],
                        name="imports_log_written",
                    ),
                ],
            },
        ),
    ]
