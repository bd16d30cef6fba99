"""What researchers use beside training: the attention viewer, and parsing."""
