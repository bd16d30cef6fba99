"""The server's web page and its routes."""
