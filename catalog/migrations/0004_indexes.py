from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_tuning")]

    operations = [
        migrations.RemoveIndex("matchkey", "catalog_matchkey_record"),
        migrations.AddIndex("recordversion", models.Index(fields=["digest"], name="catalog_version_digest")),
    ]
