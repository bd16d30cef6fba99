"""Scores the cues of `transcribe --json` for a recording that was joined from clips."""

import argparse
import json
import re
import wave
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

_BLOCK = 0.02  # Seconds.


def word_errors(text: str, reference: str) -> float:
    """In percent, without regard to case and punctuation."""
    own, wanted = (re.findall(r"[\w']+", each.lower()) for each in (text, reference))
    return 100 * Levenshtein.distance(own, wanted) / len(wanted)


def onset(recording: Path, start: float, end: float) -> float:
    """Where a clip first becomes loud for 0.3 of the next 0.4 seconds, which a breath does not.

    Loud is nearer, in decibels, to the clip's loudest parts than to its quietest.
    """
    with wave.open(str(recording)) as file:
        rate = file.getframerate()
        file.setpos(int(start * rate))
        samples = np.frombuffer(file.readframes(int((end - start) * rate)), "<i2").astype(float)
    size = int(_BLOCK * rate)
    energy = np.square(samples[: len(samples) // size * size]).reshape(-1, size).mean(1)
    is_loud = energy > np.sqrt(np.prod(np.percentile(energy, [5, 95])))
    stays_loud = np.convolve(is_loud, np.ones(20), "valid") >= 15
    return start + _BLOCK * int((stays_loud & is_loud[: len(stays_loud)]).argmax())


def onset_errors(cues: list[dict], recording: Path, clips: Path) -> np.ndarray:
    """For each clip, by how many seconds the first cue that reaches into it is late."""
    errors = []
    for start, end in np.loadtxt(clips, ndmin=2):
        spoken = onset(recording, start, end)
        first = next((cue for cue in cues if cue["words"][-1]["end"] > start), {"start": np.inf})
        errors.append(first["start"] - spoken)
    return np.array(errors)


def described(errors: np.ndarray) -> str:
    near, median = np.mean(np.abs(errors) <= 0.3), np.median(np.abs(errors))
    return f"{near:.1%} of {len(errors)} first cues within 0.3 s; median {median:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cues", type=Path)
    parser.add_argument("recording", type=Path, help="a WAV file of 16 bits and one channel")
    parser.add_argument("clips", type=Path, help="each clip's start and end, in seconds")
    parser.add_argument("--after", type=int, default=0, help="leave out so many clips")
    args = parser.parse_args()
    cues = [json.loads(line) for line in args.cues.read_text("utf-8").splitlines()]
    print(described(onset_errors(cues, args.recording, args.clips)[args.after :]))


if __name__ == "__main__":
    main()
