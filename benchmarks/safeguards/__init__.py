"""The measurements for docs/safeguards.md."""
