"""The second opinion: how likely a translation is to be wrong, by a multilingual encoder."""
