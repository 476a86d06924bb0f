import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("changes", "0003_journal"),
        ("feeds", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ConsumerAhead",
            fields=[
                (
                    "stream",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="ahead",
                        serialize=False,
                        to="changes.stream",
                    ),
                ),
            ],
        ),
    ]
