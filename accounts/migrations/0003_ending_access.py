from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def end_access_of_disabled_users(apps: Any, _: Any) -> None:
    """Their sessions and tokens would otherwise work again if they were let back in."""
    apps.get_model("accounts", "User").objects.filter(is_active=False).update(session_epoch=1)
    apps.get_model("accounts", "Token").objects.filter(user__is_active=False).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_answer_headers"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="made_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="made",
                to="accounts.token",
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="session_epoch",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.RunPython(end_access_of_disabled_users, migrations.RunPython.noop),
        # Or the deferred checks of foreign keys would stop the new index from being made.
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE", migrations.RunSQL.noop),
    ]
