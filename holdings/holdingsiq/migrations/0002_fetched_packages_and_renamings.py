import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

# A field that no librarian has set still holds the value that was fetched.
_EARLIER_FETCHES = """
    INSERT INTO holdingsiq_fetchedpackage (package_id, missing_titles, settings)
    SELECT id, 0, jsonb_build_object(
        'selected', selected, 'hidden', hidden, 'proxy', proxy, 'custom_coverage', custom_coverage,
        'content_type', content_type, 'select_new_titles', select_new_titles,
        'token_prompt', token_prompt, 'token_value', token_value
    ) - edited_fields
    FROM holdings_package WHERE details_fetched_at IS NOT NULL
"""


class Migration(migrations.Migration):
    dependencies = [
        ("holdings", "0003_terms_of_each_range"),
        ("holdingsiq", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="FetchedPackage",
            fields=[
                (
                    "package",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="fetched",
                        serialize=False,
                        to="holdings.package",
                    ),
                ),
                ("settings", models.JSONField(default=dict)),
                ("missing_titles", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Renaming",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_id", models.BigIntegerField(db_index=True)),
                ("old", models.TextField()),
                ("new", models.TextField()),
                ("renamed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "package",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="renamings",
                        to="holdings.package",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="holdings.provider"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.RunSQL(_EARLIER_FETCHES, migrations.RunSQL.noop),
    ]
