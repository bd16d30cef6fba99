"""Reads and writes the formats of Microsoft Office and OpenDocument."""
