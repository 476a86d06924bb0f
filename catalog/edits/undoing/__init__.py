"""Undoing a job: the catalogue becomes what it would have been without it, as far as later work allows.

Authorities go back first, with the decisions that rested on them, and then bibs. `verdicts` decides for each record.
Each gets its earlier content as a new version, so an undo is logged, and seen by change streams, like any other job.
"""

from catalog.edits.undoing.undo import Undo

__all__ = ["Undo"]
