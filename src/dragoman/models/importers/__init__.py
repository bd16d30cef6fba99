"""Outside checkpoints, read into our model folder with neither torch nor transformers."""
