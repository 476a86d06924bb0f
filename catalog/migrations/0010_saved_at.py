from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0009_oclc_keys")]
    operations = [migrations.AddIndex("record", models.Index(fields=["saved_at"], name="catalog_record_saved_at"))]
