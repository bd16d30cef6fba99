"""Plain text."""


def cases():
    yield "text", "paragraphs", lambda n: "The old dog sees\na cat.\n\n" * n
    for piece in ("- ", "1. ", "word ", " ", "\t", "> ", "word\n", "\n", "."):
        yield "text", piece, lambda n, piece=piece: f"a {piece * n}word\n{piece * n}word"
