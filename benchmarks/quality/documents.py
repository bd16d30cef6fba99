"""chrF of catalogues against their own translations, and how time grows with a document."""

import argparse
import html
import tempfile
from pathlib import Path

import dragoman
from benchmarks.common.measure import DRAGOMAN, run
from dragoman.corpora.corpus import Corpus
from dragoman.text.direction import Direction
from dragoman.text.lines import read_lines
from dragoman.workflows.evaluation import quality


def blanked(path: Path, output: Path) -> None:
    if path.suffix == ".po":
        import polib

        catalogue = polib.pofile(path)
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        catalogue.save(output)
    else:
        from lxml import etree

        etree.strip_elements(tree := etree.parse(path), "{*}target")
        tree.write(output)


def compare(path: Path, language: str, model: str, folder: Path) -> None:
    blank, output = folder / f"blank{path.suffix}", folder / f"output{path.suffix}"
    blanked(path, blank)
    report = dragoman.load(model, target=language).translate_file(blank, output)
    # The corpus readers take an entry that is marked for review as untranslated.
    output.write_text(output.read_text().replace("#, fuzzy", "#, reviewed"))
    theirs, ours = (Corpus.find(p, Direction("en", language)).pairs() for p in (path, output))
    rows = [(a.source, a.target, b.target) for a, b in zip(theirs, ours, strict=True) if a.target]
    sources, references, outputs = zip(*rows, strict=True)
    chrf, copied = (quality(side, references, language).chrf for side in (outputs, sources))
    print(f"| {path.name} | {len(rows)} | {chrf:.1f} | {copied:.1f} | {len(report.warnings)} |")


def scale(text: Path, model: str, folder: Path) -> None:
    lines = list(dict.fromkeys(read_lines(text)))
    for sample in (lines[::10], lines):
        words = (html.escape(line).split(" ", 2) for line in sample)
        page = (
            f"<p>{first} <b>{' '.join(rest[:1])}</b> {' '.join(rest[1:])}</p>\n"
            for first, *rest in words
        )
        (folder / "in.html").write_text("".join(page))
        paths = ["-i", str(folder / "in.html"), "-o", str(folder / "out.html"), "--json"]
        result = run([*DRAGOMAN, "translate", "--no-typography", "-m", model, *paths], [""])
        print(f"{len(sample)} paragraphs: {result.seconds:.1f} s, {result.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", type=Path, nargs="*", help="PO or XLIFF, named NAME.LANG.*")
    parser.add_argument("--scale", type=Path, help="English sentences, one a line")
    parser.add_argument("--model", default="google-t5/t5-small")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        if args.scale:
            scale(args.scale, args.model, Path(folder))
        print("| file | messages | chrF | of the source | warnings |\n" + "|---" * 5 + "|")
        for path in args.catalogues:
            compare(path, path.name.split(".")[1], args.model, Path(folder))


if __name__ == "__main__":
    main()
