import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Agreement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("Draft", "Draft"),
                            ("Requested", "Requested"),
                            ("In negotiation", "In negotiation"),
                            ("Active", "Active"),
                            ("Closed", "Closed"),
                        ],
                        default="Active",
                        max_length=20,
                    ),
                ),
                ("start_date", models.DateField()),
            ],
            options={
                "ordering": ("name", "id"),
            },
        ),
        migrations.CreateModel(
            name="CustomLabel",
            fields=[
                ("number", models.SmallIntegerField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=50)),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.TextField()),
                ("name", models.TextField()),
                ("token_prompt", models.TextField(blank=True)),
                ("token_value", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="StagedPackage",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job_id", "ref", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("job_id", models.BigIntegerField()),
                ("ref", models.BigIntegerField()),
                ("provider_number", models.TextField()),
                ("provider_name", models.TextField()),
                ("number", models.TextField()),
                ("name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="AccessStatusType",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=75)),
                ("description", models.CharField(blank=True, max_length=250)),
            ],
            options={
                "ordering": ("name",),
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("name"),
                        name="access_status_name",
                        violation_error_message="There is already an access status type with this name.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Package",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.TextField()),
                ("name", models.TextField()),
                ("sort_name", models.TextField(db_collation="C")),
                ("package_type", models.TextField(blank=True)),
                ("content_type", models.TextField(default="Unknown")),
                ("selected", models.BooleanField(default=True)),
                ("hidden", models.BooleanField(default=False)),
                ("hidden_reason", models.TextField(blank=True)),
                ("select_new_titles", models.BooleanField(null=True)),
                ("custom_coverage", models.TextField(blank=True)),
                ("proxy", models.TextField(blank=True)),
                ("proxy_inherited", models.BooleanField(default=False)),
                ("token_prompt", models.TextField(blank=True)),
                ("token_value", models.TextField(blank=True)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "edited_fields",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("title_count", models.IntegerField(default=0)),
                ("row_count", models.IntegerField(default=0)),
                ("loaded_at", models.DateTimeField(null=True)),
                ("details_fetched_at", models.DateTimeField(null=True)),
                ("withdrawn", models.BooleanField(default=False)),
                ("version", models.IntegerField(default=1)),
                ("titles_version", models.IntegerField(default=0)),
                (
                    "access_status",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="packages",
                        to="holdings.accessstatustype",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="packages", to="holdings.provider"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Holding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField(db_collation="C")),
                ("digest", models.BigIntegerField()),
                ("row_count", models.IntegerField()),
                ("held", models.BooleanField(db_default=True)),
                ("withdrawn", models.BooleanField(db_default=False)),
                ("own_version", models.IntegerField(db_default=1)),
                ("publication_title", models.TextField()),
                ("print_identifier", models.TextField()),
                ("online_identifier", models.TextField()),
                ("date_first_issue_online", models.TextField()),
                ("num_first_vol_online", models.TextField()),
                ("num_first_issue_online", models.TextField()),
                ("date_last_issue_online", models.TextField()),
                ("num_last_vol_online", models.TextField()),
                ("num_last_issue_online", models.TextField()),
                ("title_url", models.TextField()),
                ("first_author", models.TextField()),
                ("title_id", models.TextField()),
                ("embargo_info", models.TextField()),
                ("coverage_depth", models.TextField()),
                ("notes", models.TextField()),
                ("publisher_name", models.TextField()),
                ("publication_type", models.TextField()),
                ("date_monograph_published_print", models.TextField()),
                ("date_monograph_published_online", models.TextField()),
                ("monograph_volume", models.TextField()),
                ("monograph_edition", models.TextField()),
                ("first_editor", models.TextField()),
                ("parent_publication_title_id", models.TextField()),
                ("preceding_publication_title_id", models.TextField()),
                ("access_type", models.TextField()),
                ("extra", models.JSONField(null=True)),
                ("further_rows", models.JSONField(null=True)),
                ("sort_title", models.TextField(db_collation="C")),
                ("terms", django.contrib.postgres.search.SearchVectorField()),
                (
                    "identifier_keys",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("resource_type", models.TextField()),
                ("issn_print", models.TextField()),
                ("issn_online", models.TextField()),
                ("isbn_print", models.TextField()),
                ("isbn_online", models.TextField()),
                ("managed_coverage", models.TextField()),
                ("managed_embargo", models.TextField()),
                ("detail_terms", django.contrib.postgres.search.SearchVectorField(null=True)),
                (
                    "package",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="holdings",
                        to="holdings.package",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgreementLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "agreement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="lines", to="holdings.agreement"
                    ),
                ),
                (
                    "holding",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="holdings.holding",
                    ),
                ),
                (
                    "package",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to="holdings.package"),
                ),
            ],
            options={
                "ordering": ("id",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PackageLoad",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_id", models.BigIntegerField(db_index=True)),
                ("loaded_at", models.DateTimeField(db_index=True)),
                ("added", models.IntegerField()),
                ("updated", models.IntegerField()),
                ("withdrawn", models.IntegerField()),
                ("unchanged", models.IntegerField()),
                (
                    "package",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="loads", to="holdings.package"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="provider",
            name="source",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="providers", to="holdings.source"
            ),
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
            ],
            options={
                "ordering": ("name",),
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("name"),
                        name="tag_name",
                        violation_error_message="There is already a tag with this name.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="HoldingDetails",
            fields=[
                ("selected", models.BooleanField(null=True)),
                ("hidden", models.BooleanField(null=True)),
                ("proxy", models.TextField(null=True)),
                ("custom_coverage", models.TextField(null=True)),
                ("custom_embargo", models.TextField(null=True)),
                ("coverage_statement", models.TextField(null=True)),
                ("custom_value_1", models.TextField(null=True)),
                ("custom_value_2", models.TextField(null=True)),
                ("custom_value_3", models.TextField(null=True)),
                ("custom_value_4", models.TextField(null=True)),
                ("custom_value_5", models.TextField(null=True)),
                (
                    "holding",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="details",
                        serialize=False,
                        to="holdings.holding",
                    ),
                ),
                ("alternate_titles", models.TextField(blank=True)),
                ("contributors", models.TextField(blank=True)),
                ("subjects", models.TextField(blank=True)),
                ("description", models.TextField(blank=True)),
                ("edition", models.TextField(blank=True)),
                ("peer_reviewed", models.BooleanField(null=True)),
                ("is_custom", models.BooleanField(default=False)),
                ("issn_print", models.TextField(blank=True)),
                ("issn_online", models.TextField(blank=True)),
                ("isbn_print", models.TextField(blank=True)),
                ("isbn_online", models.TextField(blank=True)),
                ("hidden_reason", models.TextField(blank=True)),
                ("proxy_inherited", models.BooleanField(default=False)),
                (
                    "identifier_keys",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(
                        fastupdate=False, fields=["identifier_keys"], name="details_identifiers"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="LocalData",
            fields=[
                ("selected", models.BooleanField(null=True)),
                ("hidden", models.BooleanField(null=True)),
                ("proxy", models.TextField(null=True)),
                ("custom_coverage", models.TextField(null=True)),
                ("custom_embargo", models.TextField(null=True)),
                ("coverage_statement", models.TextField(null=True)),
                ("custom_value_1", models.TextField(null=True)),
                ("custom_value_2", models.TextField(null=True)),
                ("custom_value_3", models.TextField(null=True)),
                ("custom_value_4", models.TextField(null=True)),
                ("custom_value_5", models.TextField(null=True)),
                (
                    "holding",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="local",
                        serialize=False,
                        to="holdings.holding",
                    ),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), db_default=[], default=list, size=None
                    ),
                ),
                (
                    "access_status",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="local_data",
                        to="holdings.accessstatustype",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("type", models.CharField(default="General note", max_length=100)),
                ("title", models.CharField(max_length=255)),
                ("content", models.TextField(blank=True, max_length=10000)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_by", models.TextField(blank=True)),
                (
                    "holding",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="holdings.holding",
                    ),
                ),
                (
                    "package",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to="holdings.package"),
                ),
            ],
            options={
                "ordering": ("-updated_at", "-id"),
                "abstract": False,
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("package", None), ("holding", None), _connector="XOR"),
                        name="note_has_one_owner",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="HoldingChange",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job_id", "holding_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("job_id", models.BigIntegerField()),
                (
                    "kind",
                    models.TextField(choices=[("added", "Added"), ("updated", "Changed"), ("withdrawn", "Withdrawn")]),
                ),
                ("old", models.JSONField(null=True)),
                ("new", models.JSONField(null=True)),
                (
                    "holding",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="changes",
                        to="holdings.holding",
                    ),
                ),
                (
                    "package",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="holdings.package",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("kind", "added"), _negated=True), fields=["holding"], name="change_holding"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="holding",
            index=models.Index(fields=["sort_title", "id", "package"], name="holding_order"),
        ),
        migrations.AddIndex(
            model_name="holding",
            index=django.contrib.postgres.indexes.GinIndex(fields=["terms"], name="holding_terms"),
        ),
        migrations.AddIndex(
            model_name="holding",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("detail_terms__isnull", False)),
                fields=["detail_terms"],
                gin_pending_list_limit=256,
                name="holding_detail_terms",
            ),
        ),
        migrations.AddIndex(
            model_name="holding",
            index=models.Index(
                models.F("identifier_keys__0"),
                condition=models.Q(("identifier_keys__0__isnull", False)),
                name="holding_first_identifier",
            ),
        ),
        migrations.AddIndex(
            model_name="holding",
            index=models.Index(
                models.F("identifier_keys__1"),
                condition=models.Q(("identifier_keys__1__isnull", False)),
                name="holding_second_identifier",
            ),
        ),
        migrations.AddIndex(
            model_name="holding",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("identifier_keys__2__isnull", False)),
                fastupdate=False,
                fields=["identifier_keys"],
                name="holding_more_identifiers",
            ),
        ),
        migrations.AddIndex(
            model_name="holding",
            index=models.Index(condition=models.Q(("held", False)), fields=["package"], name="holding_not_held"),
        ),
        migrations.AddConstraint(
            model_name="holding",
            constraint=models.UniqueConstraint(fields=("package", "key"), name="holding_key"),
        ),
        migrations.AddConstraint(
            model_name="agreementline",
            constraint=models.CheckConstraint(
                condition=models.Q(("package", None), ("holding", None), _connector="XOR"),
                name="agreementline_has_one_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="agreementline",
            constraint=models.UniqueConstraint(fields=("agreement", "package"), name="agreement_package"),
        ),
        migrations.AddConstraint(
            model_name="agreementline",
            constraint=models.UniqueConstraint(fields=("agreement", "holding"), name="agreement_holding"),
        ),
        migrations.AddIndex(
            model_name="package",
            index=models.Index(fields=["sort_name", "id"], name="package_order"),
        ),
        migrations.AddConstraint(
            model_name="package",
            constraint=models.UniqueConstraint(fields=("provider", "number"), name="package_number"),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(fields=("source", "number"), name="provider_number"),
        ),
        migrations.AddIndex(
            model_name="localdata",
            index=django.contrib.postgres.indexes.GinIndex(fields=["tags"], name="local_tags"),
        ),
    ]
