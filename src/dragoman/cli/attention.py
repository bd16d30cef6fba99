"""dragoman attention"""

from pathlib import Path
from typing import Annotated

from dragoman.api.translator import load
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option


def attention(
    text: Annotated[str, Argument(help="One sentence.")],
    *,
    output: Annotated[Path, Option("-o", "--output", help="A .html, .png or .svg file.")] = Path(
        "attention.html"
    ),
    model: flags.Models = None,
    catalogue: flags.Catalogue = None,
    source: flags.Source = None,
    target: flags.Target = None,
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
    translator = load(
        model or None, source=source, target=target, catalogue=catalogue, **vars(hardware)
    )
    seen = translator.attention(text, translation, layer=layer, beam=beam)
    output.absolute().parent.mkdir(parents=True, exist_ok=True)
    seen.save(output, kind=kind, head=head, force=force)
    print(output)
