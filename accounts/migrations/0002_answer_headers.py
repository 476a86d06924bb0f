from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="answeredrequest",
            name="headers",
            field=models.JSONField(db_default={"Content-Type": "application/json"}),
        ),
    ]
