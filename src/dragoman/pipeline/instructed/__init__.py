"""The way of a text through a model that follows instructions. Read `way.py` first."""
