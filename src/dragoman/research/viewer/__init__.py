"""Shows what a model attends to."""
