"""Translates on a Ray cluster."""
