from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("imports", "0001_initial")]

    operations = [
        migrations.DeleteModel("DraftKey"),
        *(migrations.RemoveField("draft", name) for name in ("record_type", "digest", "deleted", "label")),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("Draft"), migrations.DeleteModel("LogEntry")]
        ),
    ]
