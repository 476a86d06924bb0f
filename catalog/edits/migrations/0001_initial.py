import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0002_write_queue"),
        ("imports", "0002_log_moves_to_edits"),
    ]

    operations = [
        migrations.CreateModel(
            name="Edit",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                (
                    "nature",
                    models.TextField(
                        choices=[
                            ("change", "Change"),
                            ("decision", "Decision"),
                            ("division", "Division"),
                            ("undo", "Undo"),
                        ]
                    ),
                ),
                ("protections", models.JSONField(default=list)),
                ("stopped", models.BooleanField(default=False)),
                ("undoes", models.BigIntegerField(null=True)),
                ("undone_by", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="DryRunVersion",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "job",
                                "record_id",
                                "version",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("record_id", models.BigIntegerField()),
                        ("version", models.IntegerField()),
                        ("marc", models.BinaryField()),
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
                        "db_table": "imports_draft",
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
                            models.TextField(
                                blank=True, choices=[("bib", "Bibliographic"), ("authority", "Authority")]
                            ),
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
                        "db_table": "imports_logentry",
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
        ),
    ]
