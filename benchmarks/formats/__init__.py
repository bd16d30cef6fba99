"""What the pages under docs/formats/ show."""
