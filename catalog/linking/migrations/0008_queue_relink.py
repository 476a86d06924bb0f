from datetime import timedelta
from typing import Any

from django.db import migrations


def queue_relink(apps: Any, schema_editor: Any) -> None:
    """Stored records gain the new links in a job, which goes ahead of any import that is waiting."""
    if not apps.get_model("catalog", "Record").objects.exists():
        return
    jobs = apps.get_model("jobs", "Job").objects
    first = jobs.filter(write_queue="catalogue", status="scheduled").order_by("queued_at").first()
    job = jobs.create(
        kind="relink",
        description="Link the headings of every bib",
        is_large=True,
        write_queue="catalogue",
        **({"queued_at": first.queued_at - timedelta(seconds=1)} if first else {}),
    )
    apps.get_model("jobs", "Part").objects.create(job=job)


class Migration(migrations.Migration):
    dependencies = [("linking", "0007_parts_of_headings"), ("jobs", "0003_search_and_dismissal")]

    operations = [migrations.RunPython(queue_relink, migrations.RunPython.noop)]
