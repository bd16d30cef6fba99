"""dragoman models list"""

from pathlib import Path
from typing import Annotated

from dragoman.checkpoint.config import is_non_commercial
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.cli.streams import print_json
from dragoman.errors import ModelError
from dragoman.models import store
from dragoman.models.routing.known_models import best_entries, large_entries, weak_models
from dragoman.models.routing.preference import BEST
from dragoman.models.routing.router import prompts_of, shown_pairs


def list_models(
    json: flags.Json = False,
    available: Annotated[
        bool, Option(help="Show the catalogue's models instead: for each pair, and the best.")
    ] = False,
) -> None:
    """Show the installed models."""
    if available:
        _list_fast(json)
        _list_best(json)
        return
    for name in store.installed():
        path = store.location(name)
        size = sum(file.stat().st_size for file in path.iterdir())
        try:
            details, summary = _described(path)
        except ModelError as error:
            details, summary = {"error": str(error)}, str(error)
        if json:
            print_json({"name": name, "path": str(path), "bytes": size, **details})
        else:
            print(f"{name:<36} {size / 1e6:>6.0f} MB  {summary}")


def _described(path: Path) -> tuple[dict[str, object], str]:
    """What an installed model's folder says, as a record and as a line."""
    folder = DecoderFolder.open(path) if DecoderFolder.holds_model(path) else ModelFolder.open(path)
    if isinstance(folder, DecoderFolder):
        prompts = prompts_of(folder)
        pairs = prompts.listed if prompts.languages else []
        kind = {"decoder_only": True}
        shown = f"decoder-only, {f'{len(pairs)} languages' if pairs else 'any language'}"
    else:
        pairs, kind = shown_pairs(folder.config), {}
        shown = " ".join(pairs[:6]) + (" ..." if len(pairs) > 6 else "")
    revision, licence = folder.config.origin.revision, folder.config.licence
    record: dict[str, object] = {"pairs": pairs, "revision": revision, "licence": licence, **kind}
    return record, f"{licence or 'licence unknown':<16} {shown}"


def _list_fast(json: bool) -> None:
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


def _list_best(json: bool) -> None:
    for entry in large_entries():
        size, installed = entry.download_bytes, store.is_installed(entry.name)
        if json:
            record = {"source": None, "target": None, "name": entry.name, "bytes": size}
            terms = {"licence": entry.licence, "non_commercial": is_non_commercial(entry.licence)}
            reach = {"languages": sorted(entry.languages), "centres": entry.centres}
            print_json({**record, **terms, "installed": installed, "quality": BEST, **reach})
            continue
        notes = [entry.licence, f"{len(entry.languages)} languages"]
        if entry.centres:
            notes[-1] += f" to and from {' and '.join(entry.centres)}"
        if installed:
            notes.append("installed")
        print(f"{BEST:<5}  {entry.name:<36} {size / 1e6:.0f} MB  {', '.join(notes)}")
