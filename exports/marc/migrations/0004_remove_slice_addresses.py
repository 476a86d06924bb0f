from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("marc_exports", "0003_slice_addresses")]

    operations = [migrations.RemoveField("slice", "addresses")]
