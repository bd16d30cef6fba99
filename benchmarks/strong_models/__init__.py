"""The measurements for docs/strong-models.md."""
