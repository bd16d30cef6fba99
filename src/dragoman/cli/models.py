"""dragoman models"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from dragoman.backends.compute import Compute
from dragoman.checkpoint.config import is_non_commercial
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli import flags
from dragoman.cli.command import Argument, Command, Group, Option
from dragoman.cli.streams import print_json
from dragoman.errors import InputError, ModelError
from dragoman.files import staged
from dragoman.models import store
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import check_choice, from_catalogue
from dragoman.models.routing.known_models import best_entries, weak_models
from dragoman.models.routing.router import shown_pairs
from dragoman.text.languages import normalise

_NewFolder = Annotated[Path, Option("-o", "--out", help="A new or empty folder.")]


def build() -> Group:
    commands = [Command(list_models, "list")]
    commands += [Command(function) for function in (pull, remove, export, ensemble)]
    return Group("models", commands, help="Manage the installed models.")


def list_models(
    json: flags.Json = False,
    available: Annotated[
        bool, Option(help="Show the catalogue's model for each pair instead.")
    ] = False,
) -> None:
    """Show the installed models."""
    if available:
        _list_available(json)
        return
    for name in store.installed():
        path = store.location(name)
        size = sum(file.stat().st_size for file in path.iterdir())
        record: dict[str, object] = {"name": name, "path": str(path), "bytes": size}
        try:
            config = ModelFolder.open(path).config
        except ModelError as error:
            record["error"] = summary = str(error)
        else:
            pairs = shown_pairs(config)
            record |= {"pairs": pairs, "revision": config.origin.revision}
            record["licence"] = config.licence
            shown = " ".join(pairs[:6]) + (" ..." if len(pairs) > 6 else "")
            summary = f"{config.licence or 'licence unknown':<16} {shown}"
        if json:
            print_json(record)
        else:
            print(f"{name:<36} {size / 1e6:>6.0f} MB  {summary}")


def _list_available(json: bool) -> None:
    for (source, target), entry in best_entries().items():
        size = entry.parameters and 4 * entry.parameters
        installed, restricted = store.is_installed(entry.name), is_non_commercial(entry.licence)
        bleu = weak_models(source, target).get(entry.name)
        if json:
            record = {"source": source, "target": target, "name": entry.name, "bytes": size}
            terms = {"licence": entry.licence, "non_commercial": restricted}
            weakness = {"low_bleu": bleu} if bleu else {}
            print_json({**record, **terms, **weakness, "installed": installed})
            continue
        notes = [entry.licence]
        if bleu:
            notes.append(f"BLEU {bleu}")
        if bleu or restricted:
            notes.append("only with -m")
        if installed:
            notes.append("installed")
        shown = f"{size / 1e6:.0f} MB" if size else ""
        print(f"{source}-{target}  {entry.name:<36} {shown:>7}  {', '.join(notes)}")


def pull(
    model: Annotated[str | None, Argument(help="A hub id or a Hugging Face folder.")] = None,
    source: flags.Source = None,
    target: flags.Target = None,
    catalogue: flags.Catalogue = None,
) -> None:
    """Install a model, or the catalogue's for --from and --to, and print its folder."""
    if model is not None:
        check_choice([model], catalogue)
        folders = [resolve(model)]
    elif source and target:
        folders = from_catalogue(normalise(source), normalise(target), catalogue)
    else:
        raise InputError("nothing to pull; name a model, or give --from and --to")
    for folder in folders:
        folder.check_weights()
        if Compute().uses_engine(folder):
            Compute().open(folder, [])  # Packs the weights.
        print(folder.path)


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
    from dragoman.models.exporters import ctranslate2, firefox, transformers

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
    folder = resolve(model)
    folder.require_single("exported", "`dragoman distill` makes one model of it")
    config = folder.config
    if config.architecture != "transformer" or config.task == "parse":
        kind = "parser" if config.task == "parse" else f"{config.architecture} model"
        raise ModelError(f"{format} cannot run a {kind} of ours; use it with Dragoman")
    if config.languages or config.spec.positions == "learned":
        family = config.origin.family or "this family"
        raise ModelError(f"there is no export for {family} models; use it with Dragoman")
    if config.spec.decoder_history == "ssru" and format != "firefox":
        raise ModelError(f"{format} cannot run a decoder with an SSRU; choose --format firefox")
    _write_folder(out, partial(writers[format], folder))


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
