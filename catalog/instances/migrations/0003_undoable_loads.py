from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("instances", "0002_waiting_links"),
    ]

    operations = [
        migrations.CreateModel(
            name="LoadedInstance",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("job_id", models.BigIntegerField()),
                ("uuid", models.UUIDField()),
                ("before", models.JSONField()),
                ("digest", models.TextField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("job_id", "uuid"), name="one_note_a_loaded_instance")],
            },
        ),
    ]
