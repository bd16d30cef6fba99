import ast
import re
from pathlib import Path

import dragoman.documents
from dragoman.documents.pdf.rewriting import _no_font
from dragoman.server.advice import for_client

# A flag, a command in backticks, or a variable of the environment.
FOR_A_TERMINAL = re.compile(
    r" --[a-z]{2}| -[a-z] [A-Z]|[a-z,;] `[a-z][^`]*`|DRAGOMAN_|\brun [A-Z`]"
)
# No client can give the first one's option, and the second is judged as a whole below.
NOT_FOR_CLIENTS = ("--keys names none", ", or ask for -o FILE.md")


def messages(file):
    """Its strings of several words, without the docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    found = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [text for text in found if isinstance(text, str) and " " in text]


def test_no_readers_message_names_a_flag_or_a_command_to_a_client():
    files = Path(dragoman.documents.__file__).parent.rglob("*.py")
    # These read corpora and files that are named on the command line, never an upload.
    files = [
        f for f in files if not {f.stem, f.parent.name} & {"formats", "pairs", "tmx", "exchange"}
    ]
    texts = [t for file in files for t in messages(file) if not t.startswith(NOT_FOR_CLIENTS)]
    advice = [text for text in (*texts, _no_font("猫")) if FOR_A_TERMINAL.search(text)]
    assert len(advice) > 20
    assert [text for text in map(for_client, advice) if FOR_A_TERMINAL.search(text)] == []
