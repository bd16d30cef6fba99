"""Firefox's translation models. docs/firefox.md describes them."""
