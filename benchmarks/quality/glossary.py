"""Takes terms that the plain model misses from a dev set, and enforces them on a test set.

The terms are English to German nouns, found by word alignment in the dev set's references.
"""

import argparse
import itertools
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import dragoman
from dragoman.backends.compute import Compute
from dragoman.models.routing.choosing import find_route
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.word_alignment import WordPair, align
from dragoman.pipeline.model import LoadedModel
from dragoman.text.glossary import Glossary
from dragoman.text.lines import read_aligned
from dragoman.text.sentences import Span
from dragoman.workflows.evaluation import quality

TERMS = 200
PLAIN_VOWELS = str.maketrans("äöü", "aou")


def count(term: str, text: str) -> int:
    """Also in a compound or with an ending. It shares no code with the product's own check."""
    return text.lower().translate(PLAIN_VOWELS).count(term.lower().translate(PLAIN_VOWELS))


def extract(
    translator: dragoman.Translator, model: LoadedModel, sources: list[str], references: list[str]
) -> dict[str, str]:
    linked: dict[str, Counter[str]] = defaultdict(Counter)
    nouns: Counter[str] = Counter()
    english = Counter(re.findall(r"\w+", " ".join(sources)))
    for source, reference in zip(sources, references, strict=True):
        words = [list(re.finditer(r"\w[\w-]*|\S", text)) for text in (source, reference)]
        spans = [[Span(*word.span()) for word in side] for side in words]
        [shares] = run_alone(align(model, [WordPair(source, spans[0], reference, spans[1])]), model)
        for j, i in enumerate(shares.argmax(1)):
            word, noun = words[0][i][0], words[1][j][0]
            if j and re.fullmatch("[A-ZÄÖÜ][a-zäöüß]{3,}", noun):
                nouns[noun] += 1
                if re.fullmatch("[a-z]{4,}", word) and shares[:, i].argmax() == j:
                    linked[word][noun] += 1

    outputs = [translation.text for translation in translator.translate(sources, typography=False)]
    found = []
    for word, targets in linked.items():
        [(noun, times)] = targets.most_common(1)
        inflected = re.search("[^s]s$|ed$|ing$|ly$", word) or any(
            noun.endswith(end) and noun.removesuffix(end) in nouns
            for end in ("e", "n", "en", "er", "s", "es")
        )
        if inflected or times < 2 or noun.lower() == word or times < english[word] / 2:
            continue
        glossary = Glossary({word: noun}, "en")
        lines = [
            i
            for i, line in enumerate(sources)
            if word[:-1] in line.lower() and any(glossary.find(line))
        ]
        agreed = sum(bool(count(noun, references[i])) for i in lines)
        missed = sum(not count(noun, outputs[i]) for i in lines)
        if 2 * agreed >= len(lines) and 2 * missed >= len(lines):
            found.append((-times, word, noun))
    return {word: noun for _, word, noun in sorted(found)[:TERMS]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", help="the stem of STEM.en and STEM.de")
    parser.add_argument("test", help="the same")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--show", action="store_true", help="print the terms, and the misses")
    parser.add_argument("--terms", type=Path, help="keeps the terms for a later run, as JSON")
    args = parser.parse_args()

    dev, (sources, references) = (
        read_aligned(Path(f"{stem}.en"), Path(f"{stem}.de")) for stem in (args.dev, args.test)
    )
    translator = dragoman.load(args.model, target="de")
    if args.terms and args.terms.exists():
        terms = json.loads(args.terms.read_text())
    else:
        terms = extract(
            translator, LoadedModel(*find_route([args.model], "en", "de").legs, Compute()), *dev
        )
        if args.terms:
            args.terms.write_text(json.dumps(terms))
    glossary = Glossary(terms, "en")
    due = [Counter(term.target for term in glossary.find(source)) for source in sources]
    print(
        f"{len(terms)} terms, due {sum(d.total() for d in due)} times", terms if args.show else ""
    )
    plain = [translation.text for translation in translator.translate(sources, typography=False)]
    # A glossary changes nothing in a line that has none of its terms.
    enforced = iter(
        translator.translate(itertools.compress(sources, due), glossary=terms, typography=False)
    )
    changed = [next(enforced).text if d else text for d, text in zip(due, plain, strict=True)]
    for given, outputs in ((False, plain), (True, changed)):
        appear = doubled = 0
        for wanted, output, before, source in zip(due, outputs, plain, sources, strict=True):
            for term, times in wanted.items():
                appear += min(times, found := count(term, output))
                # Other words may have brought it in already, or hold it.
                allowed = sum(n * count(term, other) for other, n in wanted.items())
                doubled += (twice := found > allowed + count(term, before) and found > times)
                if args.show and given and (twice or found < times):
                    print(term, source, before, output, sep="\n  ")
        print(
            f"{'with' if given else 'without'} the glossary: "
            f"{appear / sum(d.total() for d in due):.1%} appear, {doubled} doubled, "
            f"BLEU {quality(outputs, references, 'de').bleu:.2f}"
        )


if __name__ == "__main__":
    main()
