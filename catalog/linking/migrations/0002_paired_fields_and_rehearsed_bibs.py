from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("linking", "0001_initial")]

    operations = [
        migrations.AddField("holdback", "paired_field", models.TextField(db_default="")),
        migrations.AddField("rehearsed", "bib_ids", ArrayField(models.BigIntegerField(), null=True)),
    ]
