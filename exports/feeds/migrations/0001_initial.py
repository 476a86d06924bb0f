import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("holdings", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeliveredHolding",
            fields=[
                ("type", models.TextField()),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="delivered",
                        serialize=False,
                        to="holdings.holding",
                    ),
                ),
            ],
            options={
                "db_table": "changes_delivery",
                "abstract": False,
                "managed": False,
            },
        ),
        migrations.CreateModel(
            name="DeliveredPackage",
            fields=[
                ("type", models.TextField()),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="delivered",
                        serialize=False,
                        to="holdings.package",
                    ),
                ),
            ],
            options={
                "db_table": "changes_delivery",
                "abstract": False,
                "managed": False,
            },
        ),
    ]
