"""Which models serve a pair of languages."""
