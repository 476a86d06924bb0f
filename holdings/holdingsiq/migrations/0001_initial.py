import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("holdings", "0001_initial"),
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeltaRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_id", models.BigIntegerField(db_index=True)),
                ("holding", models.TextField(db_collation="C")),
                ("row", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("url", models.CharField(default="https://api.ebsco.io", max_length=200, verbose_name="URL")),
                ("customer_id", models.CharField(max_length=100, verbose_name="customer ID")),
                ("encrypted_key", models.TextField()),
                (
                    "strategy",
                    models.CharField(
                        choices=[
                            ("automatic", "Automatic"),
                            ("deltas", "Transactions and deltas"),
                            ("classic", "Classic snapshot"),
                        ],
                        default="automatic",
                        max_length=20,
                    ),
                ),
                ("daily_quota", models.PositiveIntegerField(default=30000)),
                ("transaction_id", models.TextField(blank=True)),
                ("holding_count", models.IntegerField(default=0)),
                ("row_count", models.IntegerField(default=0)),
                ("synced_at", models.DateTimeField(null=True)),
                ("last_snapshot_at", models.DateTimeField(null=True)),
                (
                    "schedule",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.schedule"
                    ),
                ),
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="connection", to="holdings.source"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="DailyRequests",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "connection_id", "day", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.DateField()),
                ("count", models.IntegerField()),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="holdingsiq.connection",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(django.db.models.functions.text.Lower("name"), name="connection_name"),
        ),
    ]
