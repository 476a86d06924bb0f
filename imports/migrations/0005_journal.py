"""A record can join or leave a set with no new version, and the change streams that follow the set must see it."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("imports", "0004_record_set_size"), ("changes", "0003_journal")]

    operations = [
        migrations.RunSQL(
            f"""CREATE TRIGGER note_{event} AFTER {event} ON imports_supply REFERENCING {rows} TABLE AS written
                FOR EACH STATEMENT EXECUTE FUNCTION changes_note('supplied records', 'record_id')""",
            f"DROP TRIGGER note_{event} ON imports_supply",
        )
        for event, rows in (("insert", "NEW"), ("update", "NEW"), ("delete", "OLD"))
    ]
