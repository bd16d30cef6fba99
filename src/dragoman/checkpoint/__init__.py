"""The model folder, and the store of installed models."""
