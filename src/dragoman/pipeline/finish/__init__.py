"""Gives a translation its source's style, tags and length."""
