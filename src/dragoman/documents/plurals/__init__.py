"""Which plural forms a translation needs, and how files lay them out."""
