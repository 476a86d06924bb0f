import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("holdings", "0004_joined_words"),
        ("imports", "0002_log_moves_to_edits"),
    ]

    operations = [
        migrations.CreateModel(
            name="RecordSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "package",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="holdings.package",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Supply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("record_id", models.BigIntegerField(db_index=True)),
                ("slot", models.IntegerField()),
                ("agency", models.TextField()),
                ("live", models.BooleanField()),
                ("rank", models.IntegerField()),
                ("digest", models.BinaryField(null=True)),
                ("marc", models.BinaryField(null=True)),
                ("version", models.IntegerField()),
                ("job_id", models.BigIntegerField(null=True)),
                ("is_current", models.BooleanField()),
                (
                    "record_set",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="supplies",
                        to="imports.recordset",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "supplies",
            },
        ),
        migrations.AddConstraint(
            model_name="recordset",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"), name="imports_one_set_a_name"
            ),
        ),
        migrations.AddIndex(
            model_name="supply",
            index=models.Index(
                condition=models.Q(("is_current", True), ("live", True), ("record_set__isnull", False)),
                fields=["record_set", "record_id"],
                name="imports_set_members",
            ),
        ),
        migrations.AddIndex(
            model_name="supply",
            index=models.Index(
                condition=models.Q(("job_id__isnull", False)), fields=["job_id"], name="imports_supply_by_job"
            ),
        ),
    ]
