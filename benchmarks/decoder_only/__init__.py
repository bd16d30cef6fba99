"""The measurements for docs/decoder-only.md."""
