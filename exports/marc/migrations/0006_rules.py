from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("marc_exports", "0005_record_field_sets")]
    operations = [migrations.AddField("exportprofile", "rules", models.JSONField(blank=True, default=list))]
