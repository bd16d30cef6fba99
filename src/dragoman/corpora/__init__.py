"""Parallel text as users have it, made ready for training."""
