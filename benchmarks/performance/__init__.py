"""The measurements for docs/performance.md."""
