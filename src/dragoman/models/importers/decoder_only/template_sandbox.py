"""Runs a chat template, which is a stranger's code.

Jinja's sandbox keeps a template from Python's objects, but not from looping for ever or filling the
memory. So it runs in a child process, which is this module, with limits on both.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, NoReturn

from dragoman.errors import first_line

PROCESSOR_SECONDS = 5
WALL_SECONDS = 30
MEMORY_BYTES = 512 << 20
MAX_CHARACTERS = 1 << 16

# Some templates write today's date. A fixed one makes every import of a model the same, and this
# is the one that Llama 3's templates fall back on.
_TODAY = datetime(2024, 7, 26)


class TemplateError(Exception):
    """The template cannot run at all. The message follows the words "its chat template"."""


class Rendered(NamedTuple):
    text: str
    refusal: str
    """If the template raised an error for this conversation, its message. The text is empty."""


def render(
    template: str, variables: Mapping[str, object], conversations: Sequence[object]
) -> list[Rendered]:
    request = [template, variables, conversations, PROCESSOR_SECONDS]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(request).encode(),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            timeout=WALL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TemplateError("takes too long") from None
    if child.returncode < 0:
        raise TemplateError("takes too long")
    if child.returncode:
        last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TemplateError(f"could not be run ({last_line[:200]!r})")
    answer = json.loads(child.stdout)
    if isinstance(answer, str):
        raise TemplateError(answer)
    return [Rendered(*each) for each in answer]


def _compile(template: str) -> Any:
    """Templates are written for the environment that transformers gives them, which this is."""
    from jinja2 import ext, nodes, parser, sandbox

    class Generation(ext.Extension):
        """{% generation %} marks an assistant's text for training, and writes nothing itself."""

        tags = {"generation"}  # noqa: RUF012

        def parse(self, parser: parser.Parser) -> nodes.Node:
            next(parser.stream)
            return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))

    def raise_exception(message: object) -> NoReturn:
        raise ValueError(message)

    def tojson(value: object, ensure_ascii: bool = False, **options: Any) -> str:
        return json.dumps(value, ensure_ascii=ensure_ascii, **options)

    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, ext.loopcontrols]
    )
    environment.filters["tojson"] = tojson
    environment.globals["raise_exception"] = raise_exception
    environment.globals["strftime_now"] = lambda form: _TODAY.strftime(form)
    return environment.from_string(template)


def _render_here(template: Any, variables: Mapping[str, object], messages: object) -> Rendered:
    try:
        text = template.render(variables, messages=messages)
        text.encode()  # Half of a surrogate pair could not be stored.
    except MemoryError:
        raise
    except Exception as error:  # A template can make Python raise nearly anything.
        return Rendered("", first_line(error)[:200])
    if len(text) > MAX_CHARACTERS:
        raise TemplateError(f"writes {len(text):,} characters around a short message")
    return Rendered(text, "")


def _limit(seconds: int) -> None:
    """Windows has neither limit, and macOS may refuse the second. The parent's timeout remains."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: MEMORY_BYTES}
        for kind, limit in (limits | {resource.RLIMIT_CORE: 0}).items():
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (limit, limit))


def _main() -> None:
    from jinja2 import TemplateSyntaxError

    source, variables, conversations, seconds = json.load(sys.stdin.buffer)
    _limit(seconds)  # Compiling already evaluates constant expressions.
    answer: list[Rendered] | str
    try:
        template = _compile(source)
        answer = [_render_here(template, variables, messages) for messages in conversations]
    except MemoryError:
        answer = "takes too much memory"
    except TemplateError as error:
        answer = str(error)
    except (TemplateSyntaxError, SyntaxError, RecursionError) as error:
        answer = f"is malformed ({first_line(error)[:200]!r})"
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    _main()
