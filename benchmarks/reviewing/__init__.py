"""The measurements for docs/reviewing.md."""
