"""Lists of record IDs: reading them as people save them, and finding the record that each ID names."""
