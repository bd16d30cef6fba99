"""The model folder: its files, its configuration, and what its model can do."""
