from django.db import migrations, models
from django.db.models.functions import Lower


class Migration(migrations.Migration):
    dependencies = [("holdings", "0001_initial")]

    operations = [
        migrations.AddField("package", "token_name", models.TextField(blank=True)),
        migrations.AddField("provider", "token_name", models.TextField(blank=True)),
        migrations.CreateModel(
            "ProxyPattern",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("pattern", models.CharField(max_length=500)),
            ],
            options={
                "ordering": ("name",),
                "constraints": [
                    models.UniqueConstraint(
                        Lower("name"),
                        name="proxy_pattern_name",
                        violation_error_message="This proxy already has a pattern.",
                    )
                ],
            },
        ),
    ]
