from django.db import migrations, models
from django.db.models.functions import Length

IS_OPEN = ~models.Q(state=1) | models.Q(stem__lt=Length("key"))


class Migration(migrations.Migration):
    dependencies = [("linking", "0004_cheaper_loads")]

    operations = [
        migrations.RemoveIndex("heading", "linking_heading_key"),
        migrations.AddIndex("heading", models.Index(fields=["key"], condition=IS_OPEN, name="linking_open_key")),
    ]
