from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("eholdings", "0001_initial"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.AddField(
            "fieldset",
            "saved_by",
            models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"),
        )
    ]
