import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="JobWrite",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_id", models.BigIntegerField(db_index=True)),
                (
                    "record_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MatchKey",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key", "record_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.TextField(db_collation="C")),
                ("record_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("version", models.IntegerField()),
                ("marc", models.BinaryField()),
                ("digest", models.BinaryField()),
                ("deleted", models.BooleanField()),
                ("undone", models.BooleanField()),
                ("generated", models.BooleanField()),
                ("job_id", models.BigIntegerField(null=True)),
                ("saved_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("record_type", models.TextField(choices=[("bib", "Bibliographic"), ("authority", "Authority")])),
                ("uuid", models.UUIDField(verbose_name="UUID (999 ff $i)")),
                ("source_uuid", models.UUIDField(verbose_name="source record UUID (999 ff $s)")),
                ("label", models.TextField()),
                ("checksums", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="RecordVersion",
            fields=[
                ("version", models.IntegerField()),
                ("marc", models.BinaryField()),
                ("digest", models.BinaryField()),
                ("deleted", models.BooleanField()),
                ("undone", models.BooleanField()),
                ("generated", models.BooleanField()),
                ("job_id", models.BigIntegerField(null=True)),
                ("saved_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "record_id", "version", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("record_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Heading",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key", "record_id", "tag", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.TextField(db_collation="C")),
                ("tag", models.TextField(db_collation="C")),
                ("content", models.TextField()),
                ("record_id", models.BigIntegerField()),
            ],
            options={
                "indexes": [models.Index(fields=["record_id"], name="catalog_heading_record")],
            },
        ),
        migrations.CreateModel(
            name="KeyIndex",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("record_type", models.TextField(choices=[("bib", "Bibliographic"), ("authority", "Authority")])),
                ("definition", models.JSONField()),
                ("built_to", models.BigIntegerField(default=0)),
                ("ready", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("record_type", "definition"), name="catalog_one_index")
                ],
            },
        ),
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="entry",
                        serialize=False,
                        to="catalog.record",
                    ),
                ),
                (
                    "record_type",
                    models.TextField(choices=[("bib", "Bibliographic"), ("authority", "Authority")], db_collation="C"),
                ),
                ("deleted", models.BooleanField()),
                (
                    "heading_type",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("p", "Personal name"),
                            ("c", "Corporate name"),
                            ("m", "Meeting name"),
                            ("w", "Name and title"),
                            ("u", "Uniform title"),
                            ("e", "Named event"),
                            ("t", "Chronological term"),
                            ("s", "Topical term"),
                            ("g", "Geographic name"),
                            ("f", "Genre or form"),
                            ("i", "Medium of performance"),
                            ("x", "General subdivision"),
                            ("z", "Geographic subdivision"),
                            ("y", "Chronological subdivision"),
                            ("v", "Form subdivision"),
                        ],
                    ),
                ),
                ("source_file", models.TextField(blank=True)),
                ("thesaurus", models.TextField(blank=True)),
                ("doubtful", models.BooleanField()),
                ("words", django.contrib.postgres.search.SearchVectorField()),
            ],
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["digest"], name="catalog_record_digest"),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(
                fields=("uuid",), include=("id", "record_type", "deleted", "undone"), name="catalog_record_uuid"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(
                fields=("source_uuid",),
                include=("id", "record_type", "deleted", "undone"),
                name="catalog_record_source_uuid",
            ),
        ),
        migrations.AddIndex(
            model_name="recordversion",
            index=models.Index(fields=["digest"], name="catalog_version_digest"),
        ),
        migrations.AddIndex(
            model_name="searchentry",
            index=django.contrib.postgres.indexes.GinIndex(fields=["words"], name="catalog_searchentry_words"),
        ),
        migrations.AddIndex(
            model_name="searchentry",
            index=models.Index(fields=["record_type", "record"], name="catalog_searchentry_type"),
        ),
    ]
