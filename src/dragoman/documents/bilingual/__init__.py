"""Formats that hold each source beside its translation."""
