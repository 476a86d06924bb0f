import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Problem",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job_id", "position", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("job_id", models.BigIntegerField()),
                ("position", models.BigIntegerField()),
                ("sheet", models.TextField()),
                ("line", models.BigIntegerField()),
                ("text", models.TextField()),
                ("outcome", models.TextField()),
                ("reason", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ExportProfile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "dropped_tags",
                    models.CharField(
                        blank=True,
                        help_text="Tags, with X for any character: 590, 85X, 9XX.",
                        max_length=1000,
                        verbose_name="fields to leave out",
                    ),
                ),
                (
                    "drop_identifiers",
                    models.BooleanField(
                        default=False,
                        help_text="This catalogue's own UUIDs. Other 999 fields stay.",
                        verbose_name="leave out 999 ff",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("name"),
                        name="marc_export_profile_name",
                        violation_error_message="Another export profile has this name.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Slice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_id", models.BigIntegerField()),
                ("part", models.PositiveIntegerField()),
                ("record_ids", models.BinaryField()),
            ],
            options={
                "indexes": [models.Index(fields=["job_id", "part"], name="marc_export_slice_part")],
            },
        ),
    ]
