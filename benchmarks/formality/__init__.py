"""The measurements for docs/formality.md."""
