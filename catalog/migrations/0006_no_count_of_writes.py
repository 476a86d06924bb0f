from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_covering_primary_key")]

    operations = [migrations.RunSQL("DROP SEQUENCE catalog_writes", "CREATE SEQUENCE catalog_writes")]
