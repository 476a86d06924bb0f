"""Title lists and MARC files that arrive by themselves.

A fetch turns each new file into an `Arrival`. `loads` then takes a source's arrivals one at a time, in order.
"""
