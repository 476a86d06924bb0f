from django.db import migrations, models

COUNT = """
    UPDATE imports_recordset AS record_set SET size = (
        SELECT count(DISTINCT record_id) FROM imports_supply JOIN catalog_record AS record ON record.id = record_id
        WHERE record_set_id = record_set.id AND is_current AND live AND NOT deleted
    )
"""


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial"), ("imports", "0003_suppliers_and_record_sets")]

    operations = [
        migrations.AddField("recordset", "size", models.IntegerField(db_default=0, default=0, editable=False)),
        migrations.RunSQL(COUNT, migrations.RunSQL.noop),
    ]
