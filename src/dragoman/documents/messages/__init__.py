"""A program's message: its placeholders, mnemonics and escapes."""
