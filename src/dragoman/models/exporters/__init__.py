"""Writes our models in other tools' formats."""
