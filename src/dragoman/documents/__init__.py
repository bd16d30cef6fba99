"""Structure around sentences: reads files into segments, and writes them back translated."""
