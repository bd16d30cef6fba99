"""The measurements for docs/web.md."""
