"""Lines, sentences, tokens and languages."""
