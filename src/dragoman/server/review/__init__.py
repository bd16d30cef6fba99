"""The page of `dragoman review`, on which a translator works through a project."""
