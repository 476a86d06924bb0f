"""Finding records: by words (`keywords`), by a query (`query`), by a list of IDs (`lists`) or by browsing headings.

A job takes any of the first three through `choosing`.
"""
