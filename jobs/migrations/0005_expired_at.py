from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_kept_files")]

    operations = [migrations.AddField("job", "expired_at", models.DateTimeField(null=True))]
