from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0007_authority_heading")]
    operations = [
        migrations.AddField("record", "suppressed", models.BooleanField(db_default=False)),
        migrations.AddField("recordversion", "suppressed", models.BooleanField(db_default=False)),
        migrations.AddIndex(
            "record", models.Index(fields=["id"], condition=models.Q(suppressed=True), name="catalog_record_suppressed")
        ),
    ]
