import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("changes", "0003_journal"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="stream",
            name="stream_name",
        ),
        migrations.AddField(
            model_name="stream",
            name="is_internal",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddConstraint(
            model_name="stream",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"),
                condition=models.Q(("is_internal", False)),
                name="stream_name",
                violation_error_message="There is already a stream with this name.",
            ),
        ),
    ]
