"""Saved sign-ins and host keys, which sources and destinations share."""
