"""Generates with a decoder-only model. Read `batch.py` first."""
