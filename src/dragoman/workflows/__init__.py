"""Whole jobs on top of the runtime: documents, folders, reports."""
