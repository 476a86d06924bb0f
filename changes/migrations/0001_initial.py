import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Stream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("items", models.CharField(max_length=50)),
                ("filter", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("consumed_at", models.DateTimeField(null=True)),
                ("reset_collection", models.BigIntegerField(default=0)),
                ("cleared_collection", models.BigIntegerField(default=0)),
            ],
            options={
                "ordering": (django.db.models.functions.text.Lower("name"),),
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("name"),
                        name="stream_name",
                        violation_error_message="There is already a stream with this name.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Marker",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "stream_id", "item_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("item_id", models.BigIntegerField()),
                ("collection", models.BigIntegerField()),
                ("version", models.IntegerField()),
                ("retired", models.BooleanField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="markers",
                        to="changes.stream",
                    ),
                ),
            ],
        ),
    ]
