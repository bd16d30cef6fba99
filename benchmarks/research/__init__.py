"""The measurements for docs/research.md."""
