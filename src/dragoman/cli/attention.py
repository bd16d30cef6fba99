"""dragoman attention"""

from pathlib import Path
from typing import Annotated

from dragoman.api.translator import load
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option

_Output = Annotated[Path, Option("-o", "--output", help="A .html, .png or .svg file.")]


def attention(
    text: Annotated[str, Argument(help="One sentence.")],
    *,
    output: _Output = Path("attention.html"),
    choice: flags.ModelChoice,
    translation: Annotated[str | None, Option(help="Default: the model's own.")] = None,
    kind: Annotated[str | None, Option(help="encoder (the default), decoder or cross.")] = None,
    layer: Annotated[int, Option(help="Counted from 1.")] = 1,
    head: Annotated[int | None, Option(help="Counted from 1. Default: all.")] = None,
    force: flags.Force = False,
    beam: flags.Beam = None,
    hardware: flags.Hardware,
) -> None:
    """Show what the heads attend to, as a page that needs no network, or as a picture."""
    from dragoman.research.viewer.attention import picture_format

    picture_format(output)
    translator = load(**vars(choice), **vars(hardware))
    seen = translator.attention(text, translation, layer=layer, beam=beam)
    output.absolute().parent.mkdir(parents=True, exist_ok=True)
    seen.save(output, kind=kind, head=head, force=force)
    print(output)
