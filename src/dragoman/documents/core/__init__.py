"""What every format is made of: segments, entries, and edits to a text."""
