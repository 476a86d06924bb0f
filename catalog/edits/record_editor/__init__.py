"""The editor on a record's page. It writes at once, as a version that no job made, so Versions is its undo."""
