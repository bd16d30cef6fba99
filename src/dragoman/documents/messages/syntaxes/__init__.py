"""The syntaxes in which programs write their messages, and how a message's own is chosen."""
