"""dragoman evaluate and dragoman score"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from dragoman.api import evaluation
from dragoman.api.translator import Translator
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json, print_table
from dragoman.errors import InputError
from dragoman.models.routing.router import Route
from dragoman.runtime.plan import SearchChanges
from dragoman.text.lines import read_aligned
from dragoman.workflows.summary import needing_a_look

SourceFile = Annotated[Path, Argument(metavar="SOURCE", help="One segment a line.")]


def evaluate(
    source_file: SourceFile,
    reference: Annotated[
        Path | None, Argument(help="Its translation. Without it, SOURCE is a treebank.")
    ] = None,
    *,
    choice: flags.ModelChoice,
    hypotheses: Annotated[
        list[Path] | None, Option(help="Score this output of any system. May be repeated.")
    ] = None,
    how: flags.Translating,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Give BLEU, chrF and speed on a test set, or bracket F1 on a treebank."""
    route = _route(choice) if len(choice.model or ()) == 1 else None
    parses = bool(route and route.legs and route.legs[0].folder.config.task == "parse")
    if reference is None or parses:
        if len(choice.model or ()) + len(hypotheses or ()) > 1:
            raise InputError("REFERENCE is missing, or a treebank has two systems; give one")
        parser = evaluation.translator_of(route, hardware.compute()) if route and parses else None
        system = parser or next(iter(hypotheses or ()), None)
        return _evaluate_trees(reference or source_file, system, how.changes(), encoding, json)
    rows = evaluation.evaluate(
        source_file,
        reference,
        hypotheses=hypotheses,
        encoding=encoding,
        **vars(choice),
        **vars(hardware),
        **how.options(),
    )
    if json:
        for row in rows:
            print_json({key: value for key, value in asdict(row).items() if value is not None})
    elif len(rows) == 1:
        _show(rows[0])
    else:
        _show_side_by_side(rows)
    return None


def _show(row: evaluation.Evaluation) -> None:
    print(f"BLEU   {row.bleu:5.2f}  {row.bleu_signature}")
    print(f"chrF   {row.chrf:5.2f}  {row.chrf_signature}")
    if row.risk is not None:
        needing = needing_a_look(row.review or 0, row.lines, "line")
        print(f"risk   {row.risk:5.2f}  on average; {needing}")
    if row.seconds:
        print(
            f"speed  {row.lines_per_second:.1f} lines/s, {row.words_per_second:.0f} "
            f"source words/s ({row.lines} lines in {row.seconds:.1f} s)"
        )
    if row.kept_source:
        print(f"kept   {row.kept_source} of {row.lines} lines have their source, or part of it")


def _show_side_by_side(rows: list[evaluation.Evaluation]) -> None:
    def shown(value: float | None, form: str) -> str:
        return "" if value is None else format(value, form)

    cells = [
        {
            "system": row.system,
            "BLEU": f"{row.bleu:.2f}",
            "95%": "{:.1f} to {:.1f}".format(*row.bleu_interval or (0, 0)),
            "p": shown(row.p, ".3f"),
            "chrF": f"{row.chrf:.2f}",
            "kept source": str(row.kept_source),
            "lines/s": shown(row.lines_per_second, ".1f"),
            "risk": shown(row.risk, ".2f"),
        }
        for row in rows
    ]
    columns = [name for name in cells[0] if any(each[name] for each in cells)]
    print_table([columns, *([each[name] for name in columns] for each in cells)])
    print(
        f"\np is of the difference in BLEU from the first system.\nBLEU: {rows[0].bleu_signature}"
    )
    print(f"chrF: {rows[0].chrf_signature}")


def _route(choice: flags.ModelChoice) -> Route:
    return evaluation.only_route(
        choice.model or [], choice.source, choice.target, choice.preference
    )


def _evaluate_trees(
    treebank: Path,
    system: Translator | Path | None,
    search: SearchChanges,
    encoding: str,
    json: bool,
) -> None:
    from dragoman.research.parsing.brackets import bracket_scores
    from dragoman.research.parsing.treebank import read_trees

    if not system:
        raise InputError("REFERENCE is missing; give it, or for a treebank a parser with -m")
    if not (references := list(read_trees(treebank, encoding))):
        raise InputError(f"{treebank} is empty; give a treebank")
    if isinstance(system, Path):
        trees = read_trees(system, encoding)
    else:
        lines = "\n".join(" ".join(tree.words) for tree in references)
        trees = iter(system.parse(lines, tokenised=True, **search))
    scores = asdict(bracket_scores(list(trees), references))
    if json:
        print_json({**scores, "trees": len(references)})
        return
    for name, value in scores.items():
        print(f"{name.replace('_', ' ').capitalize():<12} {value:6.2f}")


def score(
    source_file: SourceFile,
    target_file: Annotated[Path, Argument(metavar="TARGET", help="The translations to score.")],
    *,
    choice: flags.ModelChoice,
    context: flags.Context = 0,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Give the log-probability of each pair of lines."""
    sources, targets = read_aligned(source_file, target_file, encoding)
    translator = evaluation.translator_of(_route(choice), hardware.compute())
    for log_prob in translator.score(sources, targets, context=context):
        if json:
            print_json({"score": log_prob})
        else:
            print(f"{log_prob:.4f}")
