from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("edits", "0003_compacting")]

    operations = [migrations.AddField("logentry", "slot", models.IntegerField(null=True))]
