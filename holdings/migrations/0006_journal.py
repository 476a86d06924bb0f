"""Note every write in the journal that change streams read."""

from django.db import migrations

# Each table's topic, and the column that holds its ids.
TABLES = {
    "holdings_holding": ("holdings", "id"),
    "holdings_localdata": ("holdings", "holding_id"),
    "holdings_holdingdetails": ("holdings", "holding_id"),
    "holdings_package": ("packages", "id"),
}
NOTE_TITLES = """
    CREATE FUNCTION holdings_note_titles() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO changes_journalentry (topic, size, item_ids) VALUES ('titles of packages', 1, ARRAY[NEW.id]);
        RETURN NULL;
    END $$;
    CREATE TRIGGER note_titles AFTER UPDATE ON holdings_package
    FOR EACH ROW WHEN (OLD.titles_version <> NEW.titles_version) EXECUTE FUNCTION holdings_note_titles()
"""


class Migration(migrations.Migration):
    dependencies = [("holdings", "0005_types_of_depths"), ("changes", "0003_journal")]

    operations = [
        *(
            migrations.RunSQL(
                f"""CREATE TRIGGER note_{event} AFTER {event} ON {table} REFERENCING NEW TABLE AS written
                    FOR EACH STATEMENT EXECUTE FUNCTION changes_note('{topic}', '{column}')""",
                f"DROP TRIGGER note_{event} ON {table}",
            )
            for table, (topic, column) in TABLES.items()
            for event in ("insert", "update")
        ),
        migrations.RunSQL([NOTE_TITLES], "DROP FUNCTION holdings_note_titles CASCADE"),
    ]
