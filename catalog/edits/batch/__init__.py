"""Batch edit: chosen records, and rules or an operation. Also the rules that the library has saved."""
