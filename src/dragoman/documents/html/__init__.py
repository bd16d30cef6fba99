"""HTML, EPUB, and XML of no known vocabulary."""
