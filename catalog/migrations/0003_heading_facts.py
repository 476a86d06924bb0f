from django.db import migrations, models

FILL = """
    UPDATE catalog_heading AS h
    SET vocabulary = coalesce(nullif(e.thesaurus, ''), nullif(e.source_file, 'naf'), ''), doubtful = e.doubtful
    FROM catalog_searchentry AS e WHERE e.record_id = h.record_id AND h.tag < '2'
"""


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_storage")]

    operations = [
        migrations.AddField("heading", "vocabulary", models.TextField(db_default="")),
        migrations.AddField("heading", "doubtful", models.BooleanField(db_default=False)),
        migrations.RunSQL(FILL, migrations.RunSQL.noop),
    ]
