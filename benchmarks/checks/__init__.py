"""The measurements for docs/checks.md."""
