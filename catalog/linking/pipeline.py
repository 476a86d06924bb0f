"""What an import calls. Links themselves form whenever records are stored: see `watching`.

For each batch: `find_originals` while matching, `correct_incoming` before storing bibs, and `rehearse` in a dry run.
After the last batch: `gather`, then `corrections` and `changes_for` page by page.
However the job ends: `finish`.
"""

from catalog.linking.incoming import correct_incoming, find_originals
from catalog.linking.propagation import Correction, Page, changes_for, corrections, finish, gather
from catalog.linking.rehearsal import rehearse

__all__ = [
    "Correction",
    "Page",
    "changes_for",
    "correct_incoming",
    "corrections",
    "find_originals",
    "finish",
    "gather",
    "rehearse",
]
