from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("linking", "0002_paired_fields_and_rehearsed_bibs")]

    operations = [
        migrations.AddIndex(
            "heading", models.Index(fields=["id"], condition=models.Q(dormant=True), name="linking_dormant")
        ),
    ]
