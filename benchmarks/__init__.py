"""The scripts that measure the figures in docs/. Each folder is named after the page that it feeds.

Run them from the repository's root, as in `python -m benchmarks.performance --help`.
"""
