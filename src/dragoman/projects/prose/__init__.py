"""Brings a translated document of prose up to date, paragraph by paragraph."""
