"""dragoman evaluate and dragoman score"""

import logging
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from dragoman.api.translator import Translator
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.errors import InputError
from dragoman.models.importers.resolve import locate
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.endpoint import is_endpoint
from dragoman.progress import with_progress
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import SearchChanges
from dragoman.text.languages import normalise
from dragoman.text.lines import read_aligned
from dragoman.workflows.summary import needing_a_look

log = logging.getLogger("dragoman")

SourceFile = Annotated[Path, Argument(metavar="SOURCE", help="One segment a line.")]


def evaluate(
    source_file: SourceFile,
    reference: Annotated[
        Path | None, Argument(help="Its translation. Without it, SOURCE is a treebank.")
    ] = None,
    *,
    choice: flags.ModelChoice,
    hypotheses: Annotated[Path | None, Option(help="Score this output; load no model.")] = None,
    how: flags.Translating,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Give BLEU, chrF and speed on a test set, or bracket F1 on a treebank."""
    from dragoman.workflows.evaluation import for_scoring, quality, typography_notice

    if how.check and hypotheses:
        raise InputError("--hypotheses loads no model; `dragoman check` judges that file")
    if hypotheses and (other := "-m" if choice.model else choice.preference.flag):
        raise InputError(f"--hypotheses and {other} name two systems; evaluate one at a time")
    translator = None
    if not hypotheses and (choice.model or reference):
        translator, task = _load(choice, hardware)
    if reference is None or (translator and task == "parse"):
        parser = translator if translator and task == "parse" else None
        _evaluate_trees(
            reference or source_file, parser or hypotheses, how.changes(), encoding, json
        )
        return
    sources, references = read_aligned(source_file, reference, encoding)
    if not sources:
        raise InputError(f"{source_file} is empty; give a test set with one segment a line")
    speed, risks, used = {}, {}, {}
    if hypotheses:
        outputs, references = read_aligned(hypotheses, reference, encoding)
        language = normalise(choice.target) if choice.target else None
    else:
        assert translator
        started = time.perf_counter()
        done = translator.stream(sources, encoding=encoding, **for_scoring(how.options()))
        translations = list(with_progress(done, "translating", len(sources)))
        seconds = time.perf_counter() - started
        outputs, language = [translation.text for translation in translations], translator.target
        speed = {
            "seconds": seconds,
            "lines_per_second": len(sources) / seconds,
            "words_per_second": sum(len(line.split()) for line in sources) / seconds,
        }
        if usage := translator.usage:
            log.warning("%s", usage)
            used = {"usage": asdict(usage)}
            if usage.reused:  # Answers from disk say nothing of the model's speed.
                speed = {}
        if warned := sum(bool(translation.warnings) for translation in translations):
            log.warning("%d of %d lines had warnings; `translate` shows them", warned, len(sources))
        if how.check:
            risks = {
                "risk": sum(each.risk or 0 for each in translations) / len(sources),
                "review": sum(each.review for each in translations),
            }

    scores = quality(outputs, references, language)
    if hypotheses and (notice := typography_notice(outputs, references, language, scores)):
        log.warning("%s", notice)
    if json:
        print_json({**asdict(scores), "lines": len(sources), **speed, **risks, **used})
        return
    print(f"BLEU   {scores.bleu:5.2f}  {scores.bleu_signature}")
    print(f"chrF   {scores.chrf:5.2f}  {scores.chrf_signature}")
    if risks:
        needing = needing_a_look(int(risks["review"]), len(sources), "line")
        print(f"risk   {risks['risk']:5.2f}  on average; {needing}")
    if speed:
        print(
            f"speed  {speed['lines_per_second']:.1f} lines/s, {speed['words_per_second']:.0f} "
            f"source words/s ({len(sources)} lines in {speed['seconds']:.1f} s)"
        )


def _load(choice: flags.ModelChoice, hardware: flags.Hardware) -> tuple[Translator, str]:
    """Also gives the task. An unused model is refused, since it would seem to have been scored."""
    models = choice.model or []
    route = find_route(models, choice.source, choice.target, choice.preference)
    paths = {folder.path for folder in route.folders}

    def is_used(name: str) -> bool:
        return bool(route.endpoint) if is_endpoint(name) else locate(name).absolute() in paths

    if unused := [name for name in models if not is_used(name)]:
        raise InputError(
            f"{unused[0]} would not be used, since only one system is scored at a time; give one "
            "-m, or the two of a pivot with --from and --to"
        )
    executor = Executor(hardware.compute())
    executor.load_all([route])
    translator = Translator({route.target: route}, executor, source_is_assumed=False)
    return translator, route.legs[0].folder.config.task if route.legs else "translate"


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
    translator, _ = _load(choice, hardware)
    for log_prob in translator.score(sources, targets, context=context):
        if json:
            print_json({"score": log_prob})
        else:
            print(f"{log_prob:.4f}")
