"""Say in the stored coverage and embargo which range has which embargo and depth."""

from typing import Any

from django.db import migrations
from django.db.models import Q

from common.bulk import batched, execute
from holdings.ranges import COLUMNS, ranges_of, summarise

_BATCH = 5000


def summarise_again(apps: Any, schema_editor: Any) -> None:
    holdings = apps.get_model("holdings", "Holding").objects
    affected = holdings.filter(Q(further_rows__isnull=False) | ~Q(coverage_depth__in=("", "fulltext")))
    rows = affected.values("pk", "further_rows", *COLUMNS).iterator(chunk_size=_BATCH)
    for batch in batched(rows, _BATCH):
        texts = [summarise(ranges_of([row, *(row["further_rows"] or ())])) for row in batch]
        execute(
            """UPDATE holdings_holding h
               SET managed_coverage = new.coverage, managed_embargo = new.embargo, own_version = own_version + 1
               FROM unnest(%s::int8[], %s::text[], %s::text[]) new (id, coverage, embargo)
               WHERE h.id = new.id AND (managed_coverage, managed_embargo) <> (new.coverage, new.embargo)""",
            [[row["pk"] for row in batch], *map(list, zip(*texts, strict=True))],
        )


class Migration(migrations.Migration):
    dependencies = [("holdings", "0002_addresses")]

    operations = [migrations.RunPython(summarise_again, migrations.RunPython.noop)]
