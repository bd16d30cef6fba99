import os
import pickle
import random
import subprocess
import sys

import pytest

from dragoman.memory.store import Exact, Memory, MemoryUnit

MENU = [
    MemoryUnit("&File", "&Datei"),
    MemoryUnit("Save _As…", "Speichern _unter…"),
    MemoryUnit("F_ormat", "Forma_tierung"),
    MemoryUnit("~Tools", "E~xtras"),
    MemoryUnit("Print", "Drucken"),
    MemoryUnit("Help", "&Hilfe"),
    MemoryUnit("&Edit...", "編集(&E)..."),
    MemoryUnit("表示(&V)", "&View"),
    MemoryUnit("&Window", "О&кно"),
    MemoryUnit("Find && &Replace", "Suchen && &Ersetzen"),
    MemoryUnit("Enter user_name", "user_name eingeben"),
    MemoryUnit("Enter filename", "Dateinamen eingeben"),
    MemoryUnit("Call AT&T", "AT&T anrufen"),
    MemoryUnit("Hello {first_name}", "Hallo {first_name}"),
    MemoryUnit("About ~5 km", "Etwa ~5 km"),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("File", "Datei"),
        ("&File", "&Datei"),
        ("F_ile", "_Datei"),
        ("~File", "~Datei"),
        ("Fi&le", "&Datei"),
        ("Save  As…", "Speichern unter…"),
        ("&Save As…", "Speichern &unter…"),
        ("Format", "Formatierung"),
        ("_Format", "Forma_tierung"),
        ("&Tools", "E&xtras"),
        ("P&rint", "D&rucken"),
        ("&Print", "&Drucken"),
        ("Help", "Hilfe"),
        ("Edit...", "編集..."),
        ("_Edit...", "編集(_E)..."),
        ("表示", "View"),
        ("表示(_V)", "_View"),
        ("Window", "Окно"),
        ("_Window", "О_кно"),
        ("Find & Replace", "Suchen & Ersetzen"),
        ("Find && &Replace", "Suchen && &Ersetzen"),
        ("Enter user_name", "user_name eingeben"),
        ("Enter username", None),
        ("Enter file_name", None),
        ("Call AT&T", "AT&T anrufen"),
        ("Call ATT", None),
        ("Hello {first_name}", "Hallo {first_name}"),
        ("Hello {firstname}", None),
        ("About 5 km", None),
    ],
)
def test_mnemonics_are_passed_over_and_put_back(text, expected):
    assert Memory(MENU).exact(text) == expected


def test_every_unit_with_a_mnemonic_gives_its_own_translation():
    memory = Memory(MENU)
    assert all(memory.exact(unit.source) == unit.target for unit in MENU if unit.source != "Help")


def test_a_label_takes_the_unit_that_is_a_label():
    memory = Memory([MemoryUnit("&Open", "Ö&ffnen"), MemoryUnit("Open", "Offen")])
    assert (memory.exact("&Open"), memory.exact("Open")) == ("Ö&ffnen", "Offen")
    assert memory.find("Open", had_mnemonic=True) == Exact("Öffnen", "f")
    assert (
        Memory([MemoryUnit("&Open", "Ö&ffnen")], [MemoryUnit("Open", "Auf")]).exact("&Open")
        == "&Auf"
    )


def test_the_context_decides():
    long = "This cannot be undone."
    memory = Memory(
        [
            MemoryUnit("Open", "Öffnen", "button"),
            MemoryUnit("Open", "Offen", "status"),
            MemoryUnit("Close", "Schließen"),
            MemoryUnit("Close", "Nah", "distance"),
            MemoryUnit("May", "Mai", "month"),
            MemoryUnit(long, "Das ist endgültig.", "dialog"),
        ]
    )
    for text, expected in {
        "Open": {"button": "Öffnen", "status": "Offen", "": None, "menu": None},
        "Close": {"distance": "Nah", "": "Schließen", "menu": "Schließen"},
        "May": {"month": "Mai", "": "Mai", "verb": None},
        long: {"tooltip": "Das ist endgültig."},
    }.items():
        assert {context: memory.exact(text, context) for context in expected} == expected


def test_a_unit_that_names_no_form_serves_only_the_usual_ones():
    memory = Memory([MemoryUnit("%d files", "%d файлов")])
    found = [memory.exact("%d files", number=number) for number in (None, 27, 22, 21)]
    assert found == ["%d файлов", "%d файлов", None, None]


def test_it_agrees_with_a_dictionary():
    chance = random.Random(1)

    def text():
        return " ".join(chance.choices(["a", "bé", "文", "😀", "\ud800"], k=chance.randint(1, 4)))

    units = [MemoryUnit(text(), text(), chance.choice(["", "x"])) for _ in range(900)]
    last = {(unit.source, unit.context): unit for unit in units}
    memory = pickle.loads(pickle.dumps(Memory(units)))
    assert sorted(memory) == sorted(last.values())
    assert all(memory.exact(*key) == unit.target for key, unit in last.items())
    assert Memory(memory).digest != Memory(units[:-1]).digest
    assert list(Memory(memory)) == list(memory)


def test_an_empty_memory_finds_nothing():
    memory = Memory([MemoryUnit(" ", "x"), MemoryUnit("x", "")])
    assert not memory and memory.exact("x") is None
    assert memory.near("x", 3) == memory.with_words(["x"], 3) == []


def test_no_result_depends_on_the_process():
    code = (
        "from dragoman.memory.store import *;"
        "m = Memory(MemoryUnit(f'row {n * n}', str(n), f'c{n % 3}') for n in range(3000));"
        "print(m.digest, m.near('row 1234', 9), m.with_words({'row', '4'}, 3))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second
