"""MARC records and their file formats. Nothing in this package knows about Django."""
