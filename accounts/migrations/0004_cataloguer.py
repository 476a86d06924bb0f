from django.db import migrations, models

ROLES = [(0, "No access"), (1, "Staff"), (2, "Librarian"), (3, "Cataloguer"), (4, "Admin")]


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_ending_access")]
    operations = [
        migrations.AlterField("user", "role", models.PositiveSmallIntegerField(choices=ROLES, default=0)),
        # Roles are compared by number, so admins move up to make room.
        migrations.RunSQL(
            "UPDATE accounts_user SET role = 4 WHERE role = 3",
            "UPDATE accounts_user SET role = role - 1 WHERE role >= 3",
        ),
    ]
