"""dragoman models"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from dragoman.backends.compute import Compute
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli import flags
from dragoman.cli.command import Argument, Command, Group, Option
from dragoman.cli.model_list import list_models
from dragoman.errors import InputError, ModelError
from dragoman.files import staged
from dragoman.models import store
from dragoman.models.importers.resolve import open_any, resolve
from dragoman.models.routing.best import best_model
from dragoman.models.routing.choosing import from_catalogue, preferred_best
from dragoman.models.routing.preference import Preference
from dragoman.text.languages import normalise

_NewFolder = Annotated[Path, Option("-o", "--out", help="A new or empty folder.")]


def build() -> Group:
    commands = [Command(list_models, "list")]
    commands += [Command(function) for function in (pull, remove, export, ensemble)]
    return Group("models", commands, help="Manage the installed models.")


def pull(
    model: Annotated[
        str | None, Argument(help="A hub id, a Hugging Face folder or a GGUF file.")
    ] = None,
    source: flags.Source = None,
    target: flags.Target = None,
    catalogue: flags.Catalogue = None,
    quality: flags.Quality = None,
) -> None:
    """Install a model, or the catalogue's for --from and --to, and print its folder."""
    from dragoman.runtime.decoders import Decoder

    for folder in _pulled(model, source, target, Preference(catalogue, quality)):
        if isinstance(folder, DecoderFolder):
            # Its import has packed it. Opening it shows whether it has been damaged since.
            Decoder(folder, Compute(threads=1))
        else:
            folder.check_weights()
            if Compute().uses_engine(folder):
                Compute().open(folder, [])  # Packs the weights.
        print(folder.path)


def _pulled(
    model: str | None, source: str | None, target: str | None, preference: Preference
) -> Sequence[ModelFolder | DecoderFolder]:
    if model is not None:
        preference.check([model])
        return [open_any(model)]
    if source and target:
        pair = normalise(source), normalise(target)
        best = preferred_best(*pair, preference)
        return best.folders if best else from_catalogue(*pair, preference.catalogue)
    if preference.wants_best and not source and not target:
        return [best_model()]
    raise InputError("nothing to pull; name a model, or give --from and --to")


def remove(model: Annotated[str, Argument(help="A name from `models list`.")]) -> None:
    """Delete an installed model."""
    store.uninstall(model)


def export(
    model: Annotated[str, Argument(help="A hub id or a folder.")],
    format: Annotated[str, Option(help="transformers, ctranslate2 or firefox.")],
    out: _NewFolder,
    text: Annotated[
        Path | None,
        Option(help="For firefox: source sentences. Default: the corpus of the model's run."),
    ] = None,
) -> None:
    """Write a model in another tool's format."""
    from dragoman.models.exporters import ctranslate2, decoder_only, firefox, transformers
    from dragoman.models.exporters.card import write_card

    writers: dict[str, Callable[[ModelFolder, Path], None]] = {
        "transformers": transformers.write,
        "ctranslate2": ctranslate2.write,
        "firefox": lambda folder, out: firefox.write(folder, out, text),
    }
    if format not in writers:
        raise InputError(f"there is no format {format!r}; choose {', '.join(writers)}")
    if text and format != "firefox":
        raise InputError("only --format firefox needs --text; leave it out")
    _check_new(out)
    folder = open_any(model, None if format == "transformers" else "choose --format transformers")

    def with_card(write: Callable[[Path], None], path: Path) -> None:
        write(path)
        write_card(folder, format, path)

    if isinstance(folder, DecoderFolder):
        return _write_folder(out, partial(with_card, partial(decoder_only.write, folder)))
    folder.require_ours("exported")
    folder.require_single("exported", "`dragoman distill` makes one model of it")
    config = folder.config
    if config.architecture != "transformer" or config.task == "parse":
        kind = "parser" if config.task == "parse" else f"{config.architecture} model"
        raise ModelError(f"{format} cannot run a {kind} of ours; use it with Dragoman")
    if config.languages or config.spec.positions == "learned":
        kind = f"{config.origin.family} models" if config.origin.family else "learned positions"
        raise ModelError(f"there is no export for {kind}; use it with Dragoman")
    if config.spec.decoder_history == "ssru" and format != "firefox":
        raise ModelError(f"{format} cannot run a decoder with an SSRU; choose --format firefox")
    if config.spec.d_v:
        raise ModelError(f"{format} has no d_v apart from d_k; use this model with Dragoman")
    return _write_folder(out, partial(with_card, partial(writers[format], folder)))


def ensemble(
    models: Annotated[list[str], Argument(help="Two or more hub ids or folders.")],
    out: _NewFolder,
) -> None:
    """Write a model that decodes with all of these at once."""
    from dragoman.models.routing.ensembles import write_ensemble

    _check_new(out)
    _write_folder(out, partial(write_ensemble, list(map(resolve, models))))


def _check_new(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds something already; choose another --out")


def _write_folder(out: Path, write: Callable[[Path], None]) -> None:
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with staged(out.absolute()) as temporary:
        temporary.mkdir()
        write(temporary)
    print(out)
