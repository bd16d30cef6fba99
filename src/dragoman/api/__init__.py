"""The public functions, which the package exports and the front doors call."""
