"""The two ways to compute a model: the int8 engine, and PyTorch."""
