"""The measurements for docs/sync.md."""
