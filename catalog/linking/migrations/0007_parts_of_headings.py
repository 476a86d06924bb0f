from django.db import migrations, models

STATES = [
    (0, "Not linked"),
    (1, "Linked"),
    (2, "Linked, but out of date"),
    (3, "Changed type"),
    (4, "Split"),
    (5, "Deleted"),
    (6, "$0 does not fit"),
    (7, "Several candidates"),
    (8, "Former heading"),
    (9, "See-from reference"),
    (10, "Undifferentiated name, or reference record"),
    (11, "Name with no dates or qualifier"),
    (12, "Not for this use"),
]


class Migration(migrations.Migration):
    dependencies = [("linking", "0006_decisions")]

    operations = [
        migrations.AlterField("heading", "state", models.SmallIntegerField(choices=STATES)),
        migrations.CreateModel(
            "Traits",
            [
                ("authority_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("letters", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            "Form",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("authority_id", models.BigIntegerField(db_index=True)),
                ("change_id", models.BigIntegerField(null=True)),
                ("key", models.TextField(db_collation="C")),
                ("tag", models.TextField()),
                ("content", models.TextField()),
            ],
            {"indexes": [models.Index(fields=["key"], name="linking_form_key")]},
        ),
    ]
