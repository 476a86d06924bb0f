"""Record sets: a collection's records, loaded, compared with its package and withdrawn together."""
