"""Removing the match keys of a spec that is no longer wanted."""

from dataclasses import asdict

from catalog.keys import KeySpec
from catalog.models import KeyIndex
from catalog.store.locking import lock_catalog
from catalog.store.scanning import LAST_CHARACTER
from common.bulk import execute


def remove_index(record_type: str, spec: KeySpec) -> None:
    """In a transaction. An import whose profile needs the keys builds them again."""
    lock_catalog()
    if KeyIndex.objects.filter(record_type=record_type, definition=asdict(spec)).delete()[0]:
        start = spec.key(record_type, "")
        execute("DELETE FROM catalog_matchkey WHERE key >= %s AND key < %s", [start, start + LAST_CHARACTER])
