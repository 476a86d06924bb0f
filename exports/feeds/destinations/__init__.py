"""Where a saved export's files go, and the record of each delivery.

`outbox` has the rules of order and arrival. A file leaves through the job in `jobs`, or is fetched through `pulling`.
"""
