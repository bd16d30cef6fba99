"""Trains several architectures on one corpus and budget, and sets them side by side."""
