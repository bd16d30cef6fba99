"""Parsers that keep positions, for the syntaxes that several formats share."""
