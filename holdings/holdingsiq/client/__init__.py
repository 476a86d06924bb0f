"""A read-only client for EBSCO HoldingsIQ. It knows nothing of Django or of our tables."""
