import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Cue",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key", "heading_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.TextField(db_collation="C")),
                ("heading_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="DueBib",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job_id", "bib_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("job_id", models.BigIntegerField()),
                ("bib_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="DueHeading",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "heading_id", "job_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("heading_id", models.BigIntegerField()),
                ("job_id", models.BigIntegerField(db_index=True)),
                ("is_rehearsal", models.BooleanField()),
                ("cause_id", models.BigIntegerField()),
                ("target", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Holdback",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "bib_id", "heading_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("bib_id", models.BigIntegerField()),
                ("heading_id", models.BigIntegerField()),
                ("reason", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "digest", "bib_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("digest", models.BinaryField()),
                ("bib_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Rehearsed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_id", models.BigIntegerField(db_index=True)),
                ("record_id", models.BigIntegerField(null=True)),
                ("marc", models.BinaryField()),
                (
                    "keys",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), db_default=[], size=None),
                ),
                ("is_cause", models.BooleanField(db_default=False)),
                (
                    "awaits",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Heading",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("text", models.TextField()),
                ("key", models.TextField(db_collation="C")),
                ("stem", models.SmallIntegerField()),
                ("dormant", models.BooleanField(db_default=False)),
                (
                    "state",
                    models.SmallIntegerField(
                        choices=[
                            (0, "Not linked"),
                            (1, "Linked"),
                            (2, "Linked, but out of date"),
                            (3, "Changed type"),
                            (4, "Split"),
                            (5, "Deleted"),
                            (6, "$0 does not fit"),
                            (7, "Several candidates"),
                            (8, "Former heading"),
                            (9, "See-from reference"),
                            (10, "Undifferentiated name, or reference record"),
                            (11, "Name with no dates or qualifier"),
                        ]
                    ),
                ),
                ("authority_id", models.BigIntegerField(null=True)),
                (
                    "others",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), null=True, size=None
                    ),
                ),
                ("depth", models.SmallIntegerField()),
                ("anchor_id", models.BigIntegerField(null=True)),
                ("decided_kind", models.TextField()),
                (
                    "rejected",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), null=True, size=None
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["key"], name="linking_heading_key"),
                    models.Index(
                        condition=models.Q(("authority_id__isnull", False)),
                        fields=["authority_id"],
                        name="linking_by_authority",
                    ),
                    models.Index(
                        condition=models.Q(("dormant", False), ("state__gt", 1)),
                        fields=["state", "key", "id"],
                        name="linking_review",
                    ),
                    models.Index(
                        condition=models.Q(("decided_kind__gt", ""), ("rejected__isnull", False), _connector="OR"),
                        fields=["key", "id"],
                        name="linking_decided",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="HeadingChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("authority_id", models.BigIntegerField(db_index=True)),
                ("old_key", models.TextField(db_collation="C")),
                ("old_tag", models.TextField()),
                ("old_content", models.TextField()),
                ("new_tag", models.TextField()),
                ("new_content", models.TextField()),
                ("bibs_corrected", models.IntegerField(db_default=0)),
                ("job_id", models.BigIntegerField(null=True)),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
            options={
                "indexes": [models.Index(fields=["old_key"], name="linking_former_key")],
            },
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                ("bib_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("headings", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None)),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(
                        fields=["headings"], gin_pending_list_limit=4096, name="linking_usage_headings"
                    )
                ],
            },
        ),
    ]
