"""The one search, which drives every backend."""
