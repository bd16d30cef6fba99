"""The measurements for docs/risk.md."""
