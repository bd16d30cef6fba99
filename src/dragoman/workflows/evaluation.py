"""Scores translations against references."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from dragoman.pipeline.records import Translation
from dragoman.progress import with_progress
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Options, Plan
from dragoman.text.house_style import house_style
from dragoman.text.languages import primary
from dragoman.text.marked import Marked
from dragoman.text.typesetting import Typesetter


@dataclass(frozen=True)
class Quality:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


def bleu_metric(language: str | None) -> BLEU:
    """Cased sacreBLEU. Japanese and Korean go by character, since MeCab is not installed."""
    tokenize = {"zh": "zh", "ja": "char", "ko": "char"}.get(primary(language or ""), "13a")
    return BLEU(tokenize=tokenize, force=True)


def quality(hypotheses: Sequence[str], references: Sequence[str], language: str | None) -> Quality:
    bleu, chrf = bleu_metric(language), CHRF()
    return Quality(
        bleu.corpus_score(hypotheses, [references]).score,
        chrf.corpus_score(hypotheses, [references]).score,
        str(bleu.get_signature()),
        str(chrf.get_signature()),
    )


def for_scoring(options: Options) -> Options:
    """Turns typography off. BLEU takes l’eau and l'eau for two words, and test sets have either."""
    return options | Options(typography=False)


def typography_notice(
    hypotheses: Sequence[str], references: Sequence[str], language: str | None, bleu: float
) -> str:
    """What to say if the scores suffer because the references have other quotes or apostrophes."""
    ours, theirs = (
        house_style((("", t) for t in side), language) for side in (hypotheses, references)
    )
    if (ours.quotes, ours.apostrophe) == (theirs.quotes, theirs.apostrophe):
        return ""
    setter = Typesetter(None, language, True, theirs)
    alike = quality([setter.typeset("", Marked(t)).text for t in hypotheses], references, language)
    if alike.bleu - bleu < 0.1:
        return ""
    return (
        "the references have other quotes or apostrophes; with theirs, BLEU would be "
        f"{alike.bleu:.2f} and chrF {alike.chrf:.2f}"
    )


def timed(
    sources: Sequence[str], plan: Plan, executor: Executor
) -> tuple[list[Translation], float]:
    """Gives the translations, and the seconds that they took after the models were loaded."""
    executor.load_all([plan.route])
    started = time.perf_counter()
    stream = (done.translation for done in executor.translate(sources, plan))
    translations = list(with_progress(stream, "translating", len(sources)))
    return translations, time.perf_counter() - started
