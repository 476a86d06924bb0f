from django.db import migrations, models

# A file of changes that nobody has downloaded, and that no command has copied, must not expire.
KEEP_UNRECEIVED = """
    UPDATE jobs_jobfile AS file SET kept_until = 'downloaded'
    FROM jobs_job AS job
    WHERE job.id = file.job_id AND job.kind = 'export_changes' AND job.status = 'successful'
      AND job.files_expired_at IS NULL AND job.params @> '{"peek": false}' AND NOT job.result @> '{"copied": true}'
      AND right(file.name, 13) <> '_problems.csv'
      AND NOT EXISTS (
          SELECT FROM accounts_auditentry WHERE action = 'Downloaded'
          AND subject IN (file.name || ' (job ' || job.id || ')', 'All files of job ' || job.id)
      )
"""


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_search_and_dismissal")]

    operations = [
        migrations.AddField(
            model_name="jobfile",
            name="kept_until",
            field=models.CharField(
                blank=True,
                choices=[
                    ("downloaded", "it has been downloaded"),
                    ("delivered", "it has been delivered"),
                    ("replaced", "a later file takes its place"),
                ],
                db_default="",
                max_length=10,
            ),
        ),
        migrations.AddField(model_name="jobfile", name="released_at", field=models.DateTimeField(null=True)),
        migrations.RunSQL(KEEP_UNRECEIVED, migrations.RunSQL.noop),
    ]
