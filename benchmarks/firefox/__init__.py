"""The measurements for docs/firefox.md."""
