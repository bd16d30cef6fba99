"""Scores translations against references."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from dragoman.text.languages import primary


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
