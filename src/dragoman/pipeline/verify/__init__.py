"""Tells what is wrong with a translation."""
