"""Segments for a person to review: reading others' translations, and reporting on them."""
