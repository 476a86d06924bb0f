from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("marc_exports", "0002_storage")]

    operations = [
        migrations.AddField("slice", "addresses", models.BinaryField(db_default=b"")),
        # Like the ids, not worth compressing.
        migrations.RunSQL(
            "ALTER TABLE marc_exports_slice ALTER addresses SET STORAGE EXTERNAL", migrations.RunSQL.noop
        ),
    ]
