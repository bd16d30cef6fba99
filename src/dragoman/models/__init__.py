"""Where models come from and go: the installed ones, importers, exporters and routing."""
