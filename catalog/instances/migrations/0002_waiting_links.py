from typing import Any

from django.db import migrations, models


def note_undone(apps: Any, _: Any) -> None:
    undone = apps.get_model("catalog", "Record").objects.filter(uuid=models.OuterRef("other_uuid"), undone=True)
    apps.get_model("instances", "TitleLink").objects.filter(models.Exists(undone)).update(other_is_undone=True)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0001_initial"),
        ("instances", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="titlelink",
            name="other_is_undone",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddIndex(
            model_name="titlelink",
            index=models.Index(
                condition=models.Q(("other_is_undone", True)), fields=["other_uuid"], name="waiting_links"
            ),
        ),
        migrations.RunPython(note_undone, migrations.RunPython.noop),
    ]
