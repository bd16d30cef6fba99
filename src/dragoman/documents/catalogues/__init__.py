"""Formats that hold the messages of one language, by key."""
