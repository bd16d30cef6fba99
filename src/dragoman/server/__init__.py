"""The HTTP server: LibreTranslate's API, DeepL's, and a web page."""
