"""Fits the weights of the risk, and writes src/dragoman/checks/risk/weights.toml.

It reads only the tuning data: FLORES's odd lines, the training part of the critical errors, the
invented text, newstest2013 and the software strings' dev set. NEWS and SOFTWARE are what
`translate --json` writes for those two with t5-small, from English to German.
"""

import argparse
import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sacrebleu import sentence_chrf
from torch import Tensor

from benchmarks.risk import risk_data
from benchmarks.risk.rates import auc, chrf_gap
from benchmarks.risk.risk_data import LANGUAGES, Example
from dragoman import checkpoint
from dragoman.checks.risk import weights as risk
from dragoman.checks.risk.reading import read_pair
from dragoman.checks.risk.signals import Signals, encoder_signals, rule_signals, score_signal
from dragoman.checks.rules import rules_for

SIGNALS = {
    "omission": "source_unpaired source_unmatched source_hole short",
    "invention": "drift target_unpaired target_hole target_uneven source_run repeats "
    "other_doubt words",
    "negation": "negation_doubt source_run",
    "wording": "source_unmatched target_unmatched distance_of_wording word_for_word "
    "rare_words words",
    "source": "unmatched lookalike unrelated weighty central shift rare split copied",
    "target": "unlike steady capital copied",
}
FAULTS = [fault for fault in risk.FAULTS if fault != "model"]
# What each kind of data counts in the loss.
SHARES = {
    "good": 2.0,
    "good software": 0.4,
    "other line": 0.15,
    "other software": 0.15,
    "cut, with stop": 1.0,
    "negation": 1.0,
    "wrong word": 0.1,
    "invented": 1.0,
    "critical": 24.0,
}
STRIDES = {"other line": 4, "cut, with stop": 3, "negation": 1, "wrong word": 4}
"""One in so many of the lines gets each planted error."""
SETTLED = 0.2
"""What a planted error counts if the rules warn of it anyway."""
OWN_SCALE = ("invented", "critical")
"""People judged these by standards of their own, so only the order matters. Each gets a slope and
an offset, which are then thrown away."""
REVIEWED = 0.04
"""Of the professionals' translations with no warning, in the direction that fares worst."""
STEPS, RATE, DECAY, FOLDS = 400, 0.08, 2e-4, 5

MODEL_SIGNALS = "unlikely distance copies few_words repeats".split()
MODEL_SHARES = {"news": 1.0, "software": 0.12}
CHRF_PER_LOGIT = 3.0
MODEL_REVIEWED = 0.09
"""Of t5-small's translations of news."""


class Row(NamedTuple):
    kind: str
    name: str
    example: Example
    signals: Signals
    warned: bool


def tuning_sets(data: Path, news: Path, software: Path) -> dict[tuple[str, str], list[Example]]:
    sets = {}
    for code in LANGUAGES:
        good = sets["good", f"good en-{code}"] = risk_data.flores(data, "en", code, "odd")
        sets["good", f"good {code}-en"] = risk_data.flores(data, code, "en", "odd")
        for kind, stride in STRIDES.items():
            sets[kind, f"{kind} en-{code}"] = risk_data.spoilt(good, kind)[::stride]
    sets["invented", "invented"] = risk_data.judged(data, "invented.de-en", "invented")
    sets["critical", "critical"] = risk_data.judged(data, "critical.en-de.train", "1")
    for kind, stem, output in (
        ("news", "wmt-news/newstest2013.en-de", news),
        ("software", "software/dev", software),
    ):
        files = (data / f"{stem}.{code}" for code in ("en", "de"))
        sets[kind, kind] = risk_data.translated(*files, output, "en", "de")
    good = [Example(e.source, e.reference, e.languages) for e in sets["software", "software"]]
    sets["good software", "good software"] = good
    sets["other software", "other software"] = risk_data.spoilt(good, "other line")
    return sets


def measure(sets: dict[tuple[str, str], list[Example]]) -> list[Row]:
    encoder = risk_data.open_encoder()
    decoding, rows = encoder.backend.start(), []
    for (kind, name), examples in sets.items():
        for example in examples:
            texts, rules = example[:2], rules_for(*example.languages)
            one, other = read_pair(encoder.tokenizer.source, *texts)
            if one.words and other.words:
                signals = encoder_signals(one, other, decoding.encode(one.windows + other.windows))
                signals.text.update(
                    rule_signals(rules.doubts(*texts), rules.length_deviation(*texts))
                )
                if example.score is not None:
                    signals.text.update(score_signal(example.score))
                warned = example.warned or bool(rules.check(*texts))
                rows.append(Row(kind, name, example, signals, warned))
    return rows


class Fit:
    """The formula of checks/risk/weights.py once more, over all rows at once and with gradients."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows = [row for row in rows if row.kind in SHARES]
        self.labels = torch.tensor([row.example.bad for row in rows]).float()
        self.kinds = torch.tensor([list(SHARES).index(row.kind) for row in rows])
        self.settled = torch.tensor([row.warned and row.kind in STRIDES for row in rows])
        self.tables, self.means, self.deviations, self.counts = {}, {}, {}, {}
        for part, names in SIGNALS.items():
            if part in risk.SIDES:
                sides = [getattr(row.signals, part) for row in rows]
                columns = [np.concatenate([side[n] for side in sides]) for n in names.split()]
                self.counts[part] = torch.tensor([len(side["unmatched"]) for side in sides])
            else:
                columns = [[row.signals.text[n] for row in rows] for n in names.split()]
            table = torch.tensor(np.array(columns).T).float()
            self.means[part], self.deviations[part] = table.mean(0), table.std(0)
            self.tables[part] = (table - self.means[part]) / self.deviations[part]

    def logits(self, weights: dict[str, Tensor], biases: Tensor, shares: Tensor) -> Tensor:
        """-> [rows]"""
        sums = {part: table @ weights[part] for part, table in self.tables.items()}
        for share, side in zip(shares, risk.SIDES, strict=True):
            counts = self.counts[side]
            total = torch.segment_reduce(sums[side].exp(), "sum", lengths=counts)
            worst = (total / (counts / risk.SENTENCE_WORDS).clamp(min=1)).log()
            sums["wording"] = sums["wording"] + share * worst
        return (torch.stack([sums[part] for part in FAULTS], 1) + biases).logsumexp(1)

    def solve(self, used: Tensor) -> risk.Weights:  # [rows]
        """No weight may be negative, so that each signal means what its name says."""
        weights = {part: torch.full((x.shape[1],), 0.1) for part, x in self.tables.items()}
        biases, shares = torch.full((len(FAULTS),), -4.0), torch.full((2,), 0.4)
        slopes, offsets = torch.zeros(len(SHARES)), torch.zeros(len(SHARES))
        parameters = [
            x.requires_grad_() for x in (*weights.values(), biases, shares, slopes, offsets)
        ]
        free = torch.tensor([kind in OWN_SCALE for kind in SHARES])
        counts = used * (torch.tensor(list(SHARES.values())) / self.kinds.bincount())[self.kinds]
        counts[self.settled] *= SETTLED
        optimiser = torch.optim.Adam(parameters, RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
        for _ in range(STEPS):
            logits = self.logits(weights, biases, shares) * (slopes * free).exp()[self.kinds]
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                logits + (offsets * free)[self.kinds], self.labels, counts, reduction="sum"
            )
            optimiser.zero_grad()
            (loss + DECAY * sum(x.square().sum() for x in weights.values())).backward()
            optimiser.step()
            schedule.step()
            for x in (*weights.values(), shares):
                x.data.clamp_(min=0)
        with torch.no_grad():
            threshold = self.threshold(self.logits(weights, biases, shares).numpy())
            return self.unscaled(weights, biases - threshold, shares)

    def threshold(self, logits: np.ndarray) -> float:  # [rows]
        good = {}
        for row, logit in zip(self.rows, logits, strict=True):
            if row.kind == "good" and not row.warned:
                good.setdefault(row.name, []).append(logit)
        return max(float(np.quantile(values, 1 - REVIEWED)) for values in good.values())

    def unscaled(self, weights: dict[str, Tensor], biases: Tensor, shares: Tensor) -> risk.Weights:
        """For the signals as they come, and not standardised."""
        raw = {part: x / self.deviations[part] for part, x in weights.items()}
        shifts = {part: float(x @ self.means[part]) for part, x in raw.items()}
        result = {p: dict(zip(SIGNALS[p].split(), x.tolist(), strict=True)) for p, x in raw.items()}
        for side, share in zip(risk.SIDES, shares.tolist(), strict=True):
            result["wording"][f"worst_{side}_word"] = share
            result[side]["bias"] = -shifts[side]
        for part, bias in zip(FAULTS, biases.tolist(), strict=True):
            result[part]["bias"] = bias - shifts[part]
        return {part: {n: round(x, 3) for n, x in named.items()} for part, named in result.items()}


def risks(rows: list[Row], weights: risk.Weights) -> np.ndarray:  # -> [rows]
    found = (risk.from_signals(row.signals, weights) for row in rows)
    return np.array(
        [risk.raised(x) if row.warned else x for x, row in zip(found, rows, strict=True)]
    )


def with_model(rows: list[Row], weights: risk.Weights) -> risk.Weights:
    """The fault that a model's score shows is a least-squares estimate of the lost chrF."""
    equations = []
    for kind, share in MODEL_SHARES.items():
        part = [row for row in rows if row.kind == kind]
        table = np.array([[row.signals.text[name] for name in MODEL_SIGNALS] for row in part])
        chrf = [sentence_chrf(row.example.target, [row.example.reference]).score for row in part]
        table = np.column_stack([table, np.negative(chrf) / CHRF_PER_LOGIT])
        equations.append((table - table.mean(0)) * np.sqrt(share / len(part)))
    table = np.concatenate(equations)
    solution = np.linalg.lstsq(table[:, :-1], table[:, -1])[0].round(3).tolist()
    model = dict(zip(MODEL_SIGNALS, solution, strict=True))
    news, low, high = [row for row in rows if row.kind == "news"], -50.0, 50.0
    while high - low > 0.01:
        model["bias"] = round((low + high) / 2, 3)
        too_many = (
            np.mean(risks(news, weights | {"model": model}) > risk.THRESHOLD) > MODEL_REVIEWED
        )
        low, high = (low, model["bias"]) if too_many else (model["bias"], high)
    return weights | {"model": model}


def cross_validated(fit: Fit) -> float:
    """The AUC for invented text, each pair judged by weights that were fitted without it."""
    places = np.flatnonzero([row.kind == "invented" for row in fit.rows])
    found = np.zeros(len(fit.rows))
    for fold in range(FOLDS):
        used, held = torch.ones(len(fit.rows)), places[fold::FOLDS]
        used[held] = 0
        found[held] = risks([fit.rows[at] for at in held], fit.solve(used))
    return auc(found[places], [fit.rows[at].example.bad for at in places])


def report(rows: list[Row], weights: risk.Weights) -> None:
    for name in dict.fromkeys(row.name for row in rows):
        part = [row for row in rows if row.name == name]
        found, examples = risks(part, weights), [row.example for row in part]
        line = f"{name}: {np.mean(found > risk.THRESHOLD):.1%} reviewed"
        if name in OWN_SCALE:
            line += f", AUC {auc(found, [example.bad for example in examples]):.3f}"
        print(line + (f", {chrf_gap(found, examples)}" if examples[0].reference else ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "news", "software"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the signals, which take minutes")
    args = parser.parse_args()
    torch.set_num_threads(1)

    if args.cache and args.cache.exists():
        rows = pickle.loads(args.cache.read_bytes())
    else:
        rows = measure(tuning_sets(args.data, args.news, args.software))
        if args.cache:
            args.cache.write_bytes(pickle.dumps(rows))
    fit = Fit(rows)
    weights = with_model(rows, fit.solve(torch.ones(len(fit.rows))))
    own = {"model": weights["model"]}
    shared = {part: named for part, named in weights.items() if part not in own}
    fitted = Path(checkpoint.__file__).with_name("fitted") / "t5" / "risk.toml"
    for path, parts in ((Path(risk.__file__).with_suffix(".toml"), shared), (fitted, own)):
        lines = ["# Written by benchmarks/risk/fit_risk.py. docs/risk.md explains the signals."]
        for part, named in parts.items():
            lines += ["", f"[{part}]", *(f"{name} = {value}" for name, value in named.items())]
        path.write_text("\n".join(lines) + "\n")
    report(rows, weights)
    print(f"invented, cross-validated: AUC {cross_validated(fit):.3f}")


if __name__ == "__main__":
    main()
