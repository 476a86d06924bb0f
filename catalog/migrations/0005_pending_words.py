from django.db import migrations

# A large import merges the list itself, on another connection, before it is this long.
LIMIT = "ALTER INDEX catalog_searchentry_words SET (gin_pending_list_limit = 32768)"


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_indexes")]

    operations = [migrations.RunSQL(LIMIT, migrations.RunSQL.noop)]
