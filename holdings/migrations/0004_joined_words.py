"""Index "children's" as childrens too, and "A.A.V." as aav."""

from typing import Any

from django.db import migrations
from django.db.models import Q

from common.bulk import batched, execute
from holdings.terms import PUBLISHER, SUBJECT, TITLE, marked_terms, words

_BATCH = 5000
_DIVIDED = "[.'‘’]"


def add_joined_words(apps: Any, schema_editor: Any) -> None:
    holdings, details = (apps.get_model("holdings", name).objects for name in ("Holding", "HoldingDetails"))
    _add("terms", holdings, {"publication_title": TITLE, "publisher_name": PUBLISHER})
    _add("detail_terms", details, {"alternate_titles": TITLE, "subjects": SUBJECT})


def _add(column: str, rows: Any, marks: dict[str, str]) -> None:
    affected = rows.filter(Q(*((f"{name}__regex", _DIVIDED) for name in marks), _connector=Q.OR))
    for batch in batched(affected.values_list("pk", *marks).iterator(chunk_size=_BATCH), _BATCH):
        terms = [
            " ".join(term for pair in zip(marks.values(), texts, strict=True) for term in _joined(*pair))
            for _, *texts in batch
        ]
        execute(
            f"""UPDATE holdings_holding h SET {column} = {column} || new.words::tsvector
                FROM unnest(%s::int8[], %s::text[]) new (id, words) WHERE h.id = new.id AND new.words <> ''""",
            [[pk for pk, *_ in batch], terms],
        )


def _joined(mark: str, text: str) -> set[str]:
    return set(marked_terms(mark, text).split()) - {mark + word for word in words(text)}


class Migration(migrations.Migration):
    dependencies = [("holdings", "0003_terms_of_each_range")]

    operations = [migrations.RunPython(add_joined_words, migrations.RunPython.noop)]
