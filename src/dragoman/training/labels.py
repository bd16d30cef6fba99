"""The folder labels/ of a run: what a model made of raw text. docs/training.md has the format."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from dragoman.checkpoint.folder import read_versioned
from dragoman.errors import InputError
from dragoman.files import staged
from dragoman.training.record import LABELS_VERSION, LabelCounts, Origin
from dragoman.training.run_folder import LABELS, ORIGIN, RunFolder, reading

PART_LINES = 1000
"""The lines of raw text in each part. The format fixes this, since resuming counts the parts."""
_LONGEST_GROUP = 200  # Characters.
_GROUP = 10


class Label(NamedTuple):
    """One sentence of raw text, with the model's output for it."""

    text: str
    output: str
    score: float
    """The model's confidence: a log-probability for each token."""
    fault: str = ""
    """Why the sentence is left out of training, or empty if it has no fault."""


class Labels:
    def __init__(self, run: RunFolder) -> None:
        self._out = run.out
        self.path = run.out / LABELS

    @property
    def exists(self) -> bool:
        return (self.path / ORIGIN).exists()

    def claim(self, origin: Origin) -> None:
        if not self.exists:
            with staged(self.path) as path:
                path.mkdir()
                (path / ORIGIN).write_bytes(msgspec.json.format(msgspec.json.encode(origin)))
        with reading(self.path / ORIGIN) as file:
            earlier = read_versioned(file, Origin, LABELS_VERSION)
        if earlier != origin:
            what = "model" if earlier.teacher != origin.teacher else "text or direction"
            raise InputError(
                f"{self._out} holds the labels of another {what}. "
                "Repeat that run's command to resume it, or choose another --out"
            )

    def parts(self) -> int:
        return sum(1 for _ in self.path.glob("*.jsonl"))

    def add_part(self, labels: Iterable[Label]) -> None:
        with staged(self._part(self.parts())) as temporary:
            temporary.write_bytes(msgspec.json.Encoder().encode_lines(labels))

    def __iter__(self) -> Iterator[Label]:
        decoder = msgspec.json.Decoder(Label)
        for number in range(self.parts()):
            with reading(self._part(number)) as file:
                part = decoder.decode_lines(file.read_bytes())
            yield from part

    def kept(self, confident_share: float) -> Iterator[Label]:
        """The most confident share of the labels that have no fault.

        Each is ranked among sentences of like length, or only the short ones would be left.
        """
        scores: dict[int, array[float]] = defaultdict(lambda: array("d"))
        for label in self:
            if not label.fault:
                scores[_group(label)].append(label.score)
        least = {group: np.quantile(s, 1 - confident_share) for group, s in scores.items()}
        return (label for label in self if not label.fault and label.score >= least[_group(label)])

    def count(self, confident_share: float) -> LabelCounts:
        faults = Counter(bool(label.fault) for label in self)
        return LabelCounts(faults.total(), faults[True], sum(1 for _ in self.kept(confident_share)))

    def _part(self, number: int) -> Path:
        return self.path / f"{number:06}.jsonl"


def _group(label: Label) -> int:
    return min(len(label.text), _LONGEST_GROUP) // _GROUP
