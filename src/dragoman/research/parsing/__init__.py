"""Constituency parsing, as translation into a linearised tree."""
