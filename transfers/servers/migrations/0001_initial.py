from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Server",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("origin", models.TextField(editable=False)),
                ("endpoint", models.TextField(blank=True, editable=False)),
                ("region", models.TextField(blank=True)),
                ("encrypted_credentials", models.TextField(blank=True)),
                ("sign_in", models.TextField(blank=True)),
                ("public_key", models.TextField(blank=True)),
                ("host_key", models.TextField(blank=True)),
                ("offered_host_key", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["origin", "pk"],
            },
        ),
    ]
