"""Turns a sentence into the text that the model is shown."""
