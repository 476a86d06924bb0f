from django.db import migrations, models
from django.db.models.functions import Now


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField("job", "write_queue", models.TextField(blank=True, db_default="")),
        migrations.AddField("job", "queued_at", models.DateTimeField(db_default=Now())),
        migrations.AddField("job", "cancel_requested", models.BooleanField(db_default=False)),
        migrations.RunSQL(
            ["UPDATE jobs_job SET queued_at = created_at", "SET CONSTRAINTS ALL IMMEDIATE"], migrations.RunSQL.noop
        ),
        migrations.AddConstraint(
            "job",
            models.UniqueConstraint(
                fields=["write_queue"],
                condition=models.Q(status="in_progress", ending="") & ~models.Q(write_queue=""),
                name="one_running_job_a_queue",
            ),
        ),
    ]
