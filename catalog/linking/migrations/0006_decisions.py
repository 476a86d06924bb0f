from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import migrations, models

# Each standing decision. Only a job that corrected its bibs tells when it was made, and so what it followed from.
DECIDED = """
    INSERT INTO linking_decision (heading_id, earlier, authority_ids, authority_versions, job_id)
    SELECT h.id, '{}', array_remove(ARRAY[anchor_id], NULL), array_remove(ARRAY[version], NULL), job.id
    FROM linking_heading AS h
    LEFT JOIN (
        SELECT DISTINCT ON (heading) heading::bigint, id, created_at
        FROM jobs_job, jsonb_array_elements_text(params -> 'headings') AS heading
        WHERE kind = 'correct_headings' ORDER BY heading, id DESC
    ) AS job ON heading = h.id AND decided_kind > ''
    LEFT JOIN LATERAL (
        SELECT coalesce(max(version), 0) AS version FROM (
            SELECT version, saved_at FROM catalog_record WHERE id = anchor_id
            UNION ALL SELECT version, saved_at FROM catalog_recordversion WHERE record_id = anchor_id
        ) AS versions WHERE saved_at <= job.created_at
    ) AS seen ON anchor_id IS NOT NULL
    WHERE decided_kind > '' OR cardinality(rejected) > 0
"""
DIVIDED = """
    INSERT INTO linking_decision (heading_id, earlier, authority_ids, authority_versions, job_id)
    SELECT h.id, to_jsonb(h) - '{id,text,key,stem,dormant}'::text[], ARRAY[authority], ARRAY[version], job.id
    FROM jobs_job AS job, CAST(params ->> 'authority' AS bigint) AS authority, linking_heading AS h, LATERAL (
        SELECT coalesce(max(version), 0) AS version FROM (
            SELECT version, saved_at FROM catalog_record WHERE id = authority
            UNION ALL SELECT version, saved_at FROM catalog_recordversion WHERE record_id = authority
        ) AS versions WHERE saved_at <= job.created_at
    ) AS seen
    WHERE kind = 'divide_heading' AND h.id = (params ->> 'heading')::bigint
"""


class Migration(migrations.Migration):
    dependencies = [
        ("linking", "0005_smaller_key_index"),
        ("catalog", "0007_authority_heading"),
        ("jobs", "0002_write_queue"),
    ]

    operations = [
        migrations.DeleteModel("Rehearsed"),
        migrations.RunSQL("DELETE FROM linking_dueheading WHERE is_rehearsal"),
        migrations.RemoveField("dueheading", "is_rehearsal"),
        migrations.AddField("headingchange", "undone", models.BooleanField(db_default=False)),
        migrations.AddField("holdback", "is_protected", models.BooleanField(db_default=False)),
        migrations.RunSQL("UPDATE linking_holdback SET is_protected = true WHERE reason = 'The field is protected.'"),
        migrations.CreateModel(
            "Decision",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("heading_id", models.BigIntegerField(db_index=True)),
                ("earlier", models.JSONField()),
                ("authority_ids", ArrayField(models.BigIntegerField())),
                ("authority_versions", ArrayField(models.IntegerField())),
                ("job_id", models.BigIntegerField(db_index=True, null=True)),
                ("taken_back_with", models.BigIntegerField(db_index=True, null=True)),
            ],
            {"indexes": [GinIndex(fields=["authority_ids"], name="linking_decision_authorities")]},
        ),
        migrations.RunSQL([DIVIDED, DECIDED]),
    ]
