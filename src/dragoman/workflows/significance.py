"""Tells a real difference in BLEU from chance, by paired bootstrap resampling (Koehn 2004)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dragoman.workflows.evaluation import bleu_metric

RESAMPLES = 1000
_SEED = 12345
Reals = NDArray[np.float64]


class Resampled(NamedTuple):
    bleu: float
    """For several runs of a system, their mean."""
    samples: Reals

    @property
    def interval(self) -> tuple[float, float]:
        """It holds the middle 95% of the samples."""
        low, high = np.quantile(self.samples, [0.025, 0.975])
        return float(low), float(high)

    def minus(self, other: "Resampled") -> "Resampled":
        return Resampled(self.bleu - other.bleu, self.samples - other.samples)

    def p_against(self, other: "Resampled") -> float:
        """How often chance alone would give a difference as large, in either direction."""
        difference, samples = self.minus(other)
        as_large = np.abs(samples - samples.mean()) >= abs(difference) - 1e-9
        return float((as_large.sum() + 1) / (RESAMPLES + 1))


def resampled(
    systems: Sequence[Sequence[Sequence[str]]], references: Sequence[str], language: str | None
) -> list[Resampled]:
    """Each system has the outputs of one run or more. Every sample draws the same sentences for all
    systems. It also draws each system's runs anew, so that the luck of a seed counts as chance."""
    statistics = [
        np.stack([_counts(run, references, language) for run in runs]) for runs in systems
    ]
    rng, size = np.random.default_rng(_SEED), len(references)
    sums = [np.zeros((RESAMPLES, len(each), each.shape[2])) for each in statistics]
    for sample in range(RESAMPLES):
        times = np.bincount(rng.integers(size, size=size), minlength=size).astype(float)
        for total, counts in zip(sums, statistics, strict=True):
            total[sample] = times @ counts
    found = []
    for total, counts in zip(sums, statistics, strict=True):
        by_run, runs = _bleu(total), len(counts)
        means = by_run.mean(1)
        drawn = np.take_along_axis(by_run, rng.integers(runs, size=by_run.shape), 1).mean(1)
        # Drawing from a few runs understates their spread, by Bessel's factor.
        samples = means + (drawn - means) * (runs / max(1, runs - 1)) ** 0.5
        samples = samples.clip(0, 100)
        found.append(Resampled(float(_bleu(counts.sum(1)).mean()), samples))
    return found


def _counts(outputs: Sequence[str], references: Sequence[str], language: str | None) -> Reals:
    """[sentences, 10]: both lengths, then the matching n-grams and all n-grams of each order."""
    metric = bleu_metric(language)
    pairs = zip(outputs, references, strict=True)
    scores = (metric.corpus_score([output], [[reference]]) for output, reference in pairs)
    return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores], float)


def _bleu(sums: Reals) -> Reals:
    """[..., 10] -> [...]. Like sacreBLEU, it gives an order with no match a small share."""
    length, wanted, matches, totals = sums[..., 0], sums[..., 1], sums[..., 2:6], sums[..., 6:]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    precision = np.exp(np.log(smoothed / np.maximum(totals, 1)).mean(-1))
    brevity = np.exp(np.minimum(0, 1 - wanted / np.maximum(length, 1)))
    return np.where(totals.all(-1) & matches.any(-1), 100 * brevity * precision, 0)
