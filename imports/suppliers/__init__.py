"""Remembering what each supplier sent, so that an update applies only that supplier's own changes.

`merging` has the rules for fields, `copies` reads and writes what was sent, and `ledger` is what a batch works with.
"""
