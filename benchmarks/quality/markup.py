"""Segments with inline tags: translated whole, beside the untagged text and the pieces apart."""

import argparse
import json
import re
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree
from sacrebleu import sentence_chrf

import dragoman
from dragoman.workflows.evaluation import quality

MATCH = 70  # The chrF from which a tagged span counts as the reference's.


def tree(segment: str) -> etree._Element:
    return etree.fromstring(f"<segment>{segment}</segment>")


def plain(element: etree._Element) -> str:
    return " ".join("".join(element.itertext()).split())


def tags(element: etree._Element) -> list[tuple[str, str]]:
    return sorted((inner.tag, inner.getparent().tag) for inner in element.iterdescendants())


def as_document(translator: dragoman.Translator, segments: list[str]) -> tuple[list[str], int]:
    """Through XLIFF, where each element is a <g>. Also counts the segments that fell back."""
    coded = (re.sub(r"</\w+>", "</g>", re.sub(r"<(\w+)", r'<g id="\1"', s)) for s in segments)
    units = (f"\n<trans-unit><source>{segment}</source></trans-unit>" for segment in coded)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.xlf"), Path(folder, "out.xlf")
        source.write_text(
            f'<xliff version="1.2"><file><body>{"".join(units)}</body></file></xliff>'
        )
        report = translator.translate_file(source, target, typography=False)
        root = etree.parse(target)
    for element in root.iterfind(".//g"):
        element.tag = element.attrib.pop("id")
    targets = (etree.tostring(t, encoding=str, with_tail=False) for t in root.iterfind(".//target"))
    kept = {w.split(": ")[0] for w in report.warnings if "source is kept" in w}
    return [re.sub("</?target[^>]*>", "", target) for target in targets], len(kept)


def apart(translator: dragoman.Translator, segments: list[str]) -> list[str]:
    pieces = [re.split("(<[^>]*>)", segment) for segment in segments]
    texts = (tree(p).text or "" for parts in pieces for p in parts[::2])
    done = iter(translator.translate(texts, typography=False))
    return [
        "".join(p if i % 2 else escape(next(done).text) for i, p in enumerate(ps)) for ps in pieces
    ]


def span_scores(output: etree._Element, reference: etree._Element) -> list[float]:
    """Each of the reference's spans, against the likest that has its tag."""
    return [
        max(sentence_chrf(plain(ours), [plain(span)]).score for ours in output.iter(span.tag))
        for span in reference.iterdescendants()
        if plain(span) and output.find(f".//{span.tag}") is not None
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help='JSON: {"text": {id: segment}}')
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    args = parser.parse_args()

    sources, references = (json.loads(p.read_text())["text"] for p in (args.source, args.reference))
    segments, expected = list(sources.values()), [tree(references[key]) for key in sources]
    translator = dragoman.load(args.model, target=args.to)
    untagged = translator.translate((plain(tree(each)) for each in segments), typography=False)
    whole, kept = as_document(translator, segments)
    print(f"{kept} of {len(segments)} segments fall back to the source, in whole or in part")
    print(
        "| | BLEU without tags | same tags | spans that match | their mean chrF |\n"
        + "|---" * 5
        + "|"
    )
    for name, outputs in (
        ("untagged text", [escape(translation.text) for translation in untagged]),
        ("whole, with tags", whole),
        ("pieces apart", apart(translator, segments)),
    ):
        trees = list(map(tree, outputs))
        bleu = quality(list(map(plain, trees)), list(map(plain, expected)), args.to).bleu
        same = sum(tags(ours) == tags(tree(s)) for ours, s in zip(trees, segments, strict=True))
        scores = [s for pair in zip(trees, expected, strict=True) for s in span_scores(*pair)]
        matches, mean = sum(score >= MATCH for score in scores), sum(scores) / max(1, len(scores))
        print(f"| {name} | {bleu:.2f} | {same} | {matches} of {len(scores)} | {mean:.1f} |")


if __name__ == "__main__":
    main()
