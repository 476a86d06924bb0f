"""Carrying a change to an authority into its bibs."""
