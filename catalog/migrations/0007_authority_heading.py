from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("catalog", "0006_no_count_of_writes")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Heading", "AuthorityHeading"),
                migrations.AlterModelTable("authorityheading", "catalog_heading"),
            ]
        )
    ]
