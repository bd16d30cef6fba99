"""Parallel text, for `--bilingual`: each block of a document is followed by its translation."""
