from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("marc_exports", "0001_initial")]

    operations = [
        # Slices are read once and then deleted, so compressing them would only cost time.
        migrations.RunSQL(
            "ALTER TABLE marc_exports_slice ALTER record_ids SET STORAGE EXTERNAL", migrations.RunSQL.noop
        ),
    ]
