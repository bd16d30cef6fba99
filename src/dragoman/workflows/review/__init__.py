"""Segments for a person to review: reading those of others, and the report on them."""
