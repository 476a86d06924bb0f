"""A library's year against loopback vendors and consumers, with faults, judged by a model. See `scenario`."""
