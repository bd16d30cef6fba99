"""The measurements for docs/quality.md."""
