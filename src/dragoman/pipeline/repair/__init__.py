"""Tries again where a translation has a fault."""
