import ast
import re
from pathlib import Path

import dragoman.documents
from dragoman.server.advice import for_client

# These follow only from an option that no client can give, or are another program's.
NOT_FOR_CLIENTS = ("--keys names none", "`msgfmt", "`jupyter")


def test_no_readers_message_names_a_flag_to_a_client():
    files = Path(dragoman.documents.__file__).parent.rglob("*.py")
    # These read corpora and files that are named on the command line, never an upload.
    files = [file for file in files if file.stem not in ("formats", "pairs", "tmx")]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text())))
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    flag = re.compile(r" --[a-z]{2}")
    advice = [t for t in texts if flag.search(t) and not any(s in t for s in NOT_FOR_CLIENTS)]
    assert len(advice) > 10
    assert [text for text in map(for_client, advice) if flag.search(text)] == []
