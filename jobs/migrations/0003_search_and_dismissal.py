from typing import Any

from django.conf import settings
from django.db import migrations, models

import common.folded
from common.text import fold


def fold_existing(apps: Any, editor: Any) -> None:
    for name, column in (("Job", "description"), ("JobFile", "name"), ("Schedule", "name")):
        model = apps.get_model("jobs", name)
        rows = list(model.objects.values_list("pk", column))
        editor.execute(
            f"UPDATE {model._meta.db_table} SET folded_{column} = folded "
            "FROM unnest(%s::int8[], %s::text[]) AS given (pk, folded) WHERE id = pk",
            [[pk for pk, _ in rows], [fold(text) for _, text in rows]],
        )


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_write_queue"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="dismissed_by",
            field=models.ManyToManyField(related_name="dismissed_failures", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="job",
            name="folded_description",
            field=common.folded.FoldedField(db_default="", editable=False),
        ),
        migrations.AddField(
            model_name="jobfile",
            name="folded_name",
            field=common.folded.FoldedField(db_default="", editable=False),
        ),
        migrations.AddField(
            model_name="schedule",
            name="folded_name",
            field=common.folded.FoldedField(db_default="", editable=False),
        ),
        migrations.RunPython(fold_existing, migrations.RunPython.noop),
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE", migrations.RunSQL.noop),
    ]
