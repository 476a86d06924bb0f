from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_heading_facts")]

    operations = [migrations.RunSQL("CREATE SEQUENCE catalog_writes", "DROP SEQUENCE catalog_writes")]
