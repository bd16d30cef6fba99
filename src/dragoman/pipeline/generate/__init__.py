"""Asks the model, and turns its tokens into text."""
