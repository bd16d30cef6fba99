"""Measures the CPU time that `dragoman review` takes on a large JSON catalogue."""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dragoman
from dragoman.api.projects import open_project
from dragoman.server.review import listing
from dragoman.server.review.desk import Desk, Submitted
from dragoman.server.review.shelf import Shelf

SOURCE = "open save file folder user delete network server error window".split()
TARGET = "öffnen sichern Datei Ordner Nutzer löschen Netzwerk Dienst Fehler Fenster".split()


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{time.process_time() - start:6.2f} s  {name}")


def write_catalogues(folder: Path, keys: int) -> None:
    chance = random.Random(1)
    texts = [chance.choices(range(len(SOURCE)), k=chance.randint(2, 9)) for _ in range(keys)]
    for name, words in (("en", SOURCE), ("de", TARGET)):
        entries = {f"k{n}": " ".join(words[at] for at in text) for n, text in enumerate(texts)}
        (folder / f"{name}.json").write_text(json.dumps(entries, indent=2), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=50_000)
    keys = parser.parse_args().keys
    with tempfile.TemporaryDirectory() as name:
        write_catalogues(folder := Path(name), keys)
        files = folder / "en.json", folder / "{lang}.json"
        dragoman.sync(*files, to="de", source="en")
        with timed("reading the project"):
            desk = Desk(Shelf(open_project(*files, "de")))
        for which in ("the first list, which checks every approved row", "a later list"):
            with timed(which):
                listing.stretch(desk.shelf.sheets, listing.Filter(), None)
        [sheet] = desk.shelf.sheets.values()
        for id, card in list(sheet.cards.items())[:3]:
            place, texts = listing.Place(sheet.id, id), [f"{card.texts[0]} hier"]
            with timed("the references of a row"):
                listing.surroundings(desk.shelf.sheets, *desk.find(place))
            with timed("a save"):
                desk.save(Submitted(place, texts, card.version, id, card.findings_for(texts)))


if __name__ == "__main__":
    main()
