"""Gives the jobs of earlier releases what an undo now reads."""

from django.db import migrations

KINDS = """(VALUES
    ('import_marc', 'change'), ('correct_headings', 'decision'), ('review_headings', 'decision'),
    ('divide_heading', 'division'), ('undo_import', 'undo'), ('undo_corrections', 'undo')
) AS kinds (kind, nature)"""
IS_DRY_RUN = """params @> '{"dry_run": true}'"""
EDITS = f"""
    INSERT INTO edits_edit (job_id, nature, protections, stopped, undoes, undone_by)
    SELECT id, nature, coalesce(params #> '{{profile,action,protections}}', '[]'), status IN ('failed', 'cancelled'),
           CASE nature WHEN 'undo' THEN (params ->> 'job')::bigint END, undone_by
    FROM jobs_job JOIN {KINDS} USING (kind) LEFT JOIN (
        SELECT (params ->> 'job')::bigint AS id, max(id) AS undone_by FROM jobs_job
        WHERE kind IN ('undo_import', 'undo_corrections') AND status = 'successful' GROUP BY 1
    ) AS undos USING (id)
    WHERE NOT {IS_DRY_RUN}
"""
VERSIONS = """(
    SELECT record_id, version, job_id, saved_at FROM catalog_recordversion
    UNION ALL SELECT id, version, job_id, saved_at FROM catalog_record
)"""
# The jobs that followed decisions kept no log.
LOGS = f"""
    INSERT INTO imports_logentry (
        job_id, position, outcome, record_type, label, matched_on, reason, warnings,
        record_id, old_version, new_version, unmatched
    )
    SELECT job.id, row_number() OVER (PARTITION BY job.id ORDER BY bib_id),
           CASE kind WHEN 'undo_corrections' THEN 'restored' ELSE 'corrected' END, 'bib',
           (SELECT label FROM catalog_record WHERE id = bib_id), '', '', '', bib_id, version - 1, version, false
    FROM jobs_job AS job,
         LATERAL (SELECT DISTINCT unnest(record_ids) AS bib_id FROM catalog_jobwrite WHERE job_id = job.id) AS bibs,
         LATERAL (SELECT version FROM {VERSIONS} AS v WHERE record_id = bib_id AND job_id = job.id OFFSET 0) AS written
    WHERE kind IN ('correct_headings', 'review_headings', 'divide_heading', 'undo_corrections')
"""
CONFIRMED = f"""
    UPDATE imports_logentry AS entry SET old_version = (
        SELECT max(version) FROM {VERSIONS} AS v
        WHERE record_id = entry.record_id AND saved_at <= coalesce(job.ended_at, now())
    )
    FROM jobs_job AS job
    WHERE job.id = job_id AND kind = 'import_marc' AND NOT {IS_DRY_RUN}
      AND outcome IN ('unchanged', 'skipped') AND record_id IS NOT NULL
"""
# Those that had started may be running side by side, which a queue does not allow.
QUEUED = f"""
    UPDATE jobs_job
    SET write_queue = 'catalogue', status = CASE WHEN status = 'in_progress' AND ending = '' THEN 'scheduled' ELSE status END
    WHERE kind IN (SELECT kind FROM {KINDS}) OR kind IN ('relink', 'load_instances')
"""
# An unfinished dry run starts again.
UNFINISHED = f"SELECT id FROM jobs_job WHERE kind = 'import_marc' AND {IS_DRY_RUN} AND ended_at IS NULL"
RESTARTED = [
    *(f"DELETE FROM {table} WHERE job_id IN ({UNFINISHED})" for table in ("imports_logentry", "imports_draft")),
    f"UPDATE jobs_part SET checkpoint = '{{}}' WHERE job_id IN ({UNFINISHED})",
    f"UPDATE jobs_job SET counts = '{{}}', result = '{{}}' WHERE id IN ({UNFINISHED})",
]


class Migration(migrations.Migration):
    dependencies = [("edits", "0001_initial"), ("linking", "0006_decisions")]

    operations = [migrations.RunSQL([EDITS, LOGS, CONFIRMED, QUEUED, *RESTARTED])]
