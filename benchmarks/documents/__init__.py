"""The measurements for docs/documents.md."""
