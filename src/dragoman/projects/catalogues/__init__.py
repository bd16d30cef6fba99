"""Brings a translated catalogue up to date, entry by entry."""
