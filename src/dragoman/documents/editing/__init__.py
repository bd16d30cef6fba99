"""Edits a translated catalogue as it stands: sets, adds, removes and marks single entries."""
