from django.db import migrations

# An import merges the list itself: on another connection before it is this long, and again at the end.
LIMIT = "ALTER INDEX catalog_searchentry_words SET (gin_pending_list_limit = 65536)"


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_indexes")]

    operations = [migrations.RunSQL(LIMIT, migrations.RunSQL.noop)]
