"""How often the language of a word or a few is told right, and how often a wrong one seems sure."""

import argparse
import gzip
import random
import re
from collections import Counter
from pathlib import Path

from dragoman.models.routing.detection import detect

LANGUAGES = ["en", "de", "fr", "es"]


def samples(folder: Path, language: str) -> dict[str, list[str]]:
    """The priors were chosen on the other half of the words, and on the first 40,000 lines."""
    pair = folder / f"en-{'de' if language == 'en' else language}"
    lines = gzip.decompress((pair / f"train.{language}.gz").read_bytes()).decode().splitlines()
    counts = Counter(re.findall(r"[^\W\d_]{3,}", " ".join(lines[:40_000]).lower()))
    held_out = (pair / f"test.{language}").read_text("utf-8").splitlines()
    random.Random(1).shuffle(held_out)
    return {
        "one word": [word.capitalize() for word, _ in counts.most_common(600)[1::2]],
        "2 to 4 words": [line for line in held_out if 2 <= len(line.split()) <= 4][:200],
        "5 to 8 words": [line for line in held_out if 5 <= len(line.split()) <= 8][:200],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tatoeba", type=Path, help="with the folders en-de, en-fr and en-es")
    folder = parser.parse_args().tatoeba
    texts = {language: samples(folder, language) for language in LANGUAGES}
    print("% right / % shown as a guess / % wrong and not shown so:", *LANGUAGES)
    for sources in (["en"], LANGUAGES):
        for size in texts["en"]:
            cells = []
            for language in LANGUAGES:
                found = [detect(text, sources) for text in texts[language][size]]
                counts = (
                    sum(each.language == language for each in found),
                    sum(each.is_guess for each in found),
                    sum(each.language != language and not each.is_guess for each in found),
                )
                cells.append(" / ".join(f"{100 * count / len(found):.0f}" for count in counts))
            print(f"| {', '.join(sources)} | {size} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
