"""The measurements for docs/memory.md."""
