import random

import numpy as np
import pytest
from rapidfuzz import fuzz, process

from dragoman.memory import index, signatures
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.memory.words import words

HAN = "".join(map(chr, range(0x4E00, 0x5000)))
ALPHABETS = {
    "abcdefghijklmnop": " ",
    "абвгдежзиклмнопр": " ",
    "あいうえおかきくけこさしすせそた": "",
    HAN: "",
}
NAMES = ["Latin", "Cyrillic", "kana", "Han"]


def sentences(chance, letters, count):
    vocabulary = ["".join(chance.choices(letters, k=chance.randint(2, 6))) for _ in range(400)]
    return [chance.choices(vocabulary, k=chance.randint(1, 25)) for _ in range(count)]


@pytest.mark.parametrize("letters", ALPHABETS, ids=NAMES)
@pytest.mark.parametrize("as_if_large", [False, True])
def test_a_lookup_finds_what_a_full_scan_does(letters, as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr(index, "_SMALL", 0)
        monkeypatch.setattr(signatures, "_WIDE", 0)
    chance, joint = random.Random(1), ALPHABETS[letters]
    lines = sentences(chance, letters, 4000)
    sources = [joint.join(line) for line in lines]
    memory, hits = Memory(MemoryUnit(source, source[::-1]) for source in sources), 0
    for line in chance.sample(lines, 60):
        text = joint.join(word if chance.random() < 0.8 else letters[:3] for word in line)
        found = memory.near(text, 4)
        assert [m.similarity for m in found] == sorted((m.similarity for m in found), reverse=True)
        assert all(m.target == m.source[::-1] for m in found) and len(set(found)) == 4
        hits += found[0].similarity == process.extractOne(text, sources, scorer=fuzz.ratio)[1] / 100
    assert hits >= 57


def test_odd_queries_are_answered():
    memory = Memory(MemoryUnit(f"line {number}", "x") for number in range(2000))
    assert memory.near("", 3) == memory.near("line", 0) == memory.near("文", 3) == []
    assert len(memory.near("line 7 " * 20_000, 3)) == len(memory.near("l", 3)) == 3
    assert len(memory.near("line", 5000)) == 2000


def test_the_later_unit_wins_a_tie_and_has_no_mnemonic():
    memory = Memory([MemoryUnit("&Open it", "&Auf", "a"), MemoryUnit("Open _it", "_Öffnen", "b")])
    assert memory.near("Open it", 2) == [("Open it", "Öffnen", 1), ("Open it", "Auf", 1)]


@pytest.mark.parametrize("count", [1, 2, 3, 7, 64, 255])
def test_full_adders_count_as_plain_sums_do(count):
    rows = np.random.default_rng(count).integers(0, 2**64, (count, 5), np.uint64)
    rows[:, 0] = 2**64 - 1
    expected = signatures.column_sums(rows)
    assert expected[0] == count and (signatures.carry_save_sums(rows) == expected).all()


def test_words():
    assert words("Don't\nSAVE_as Straße 3") == ["don", "t", "save", "as", "strasse", "3"]
    assert words("打开PDF文件夹。字") == ["打开", "pdf", "文件", "件夹", "字"]
    assert words("हिन्दी में") == ["हिन्दी", "में"]
    assert words("ไฟล์") == ["ไฟ", "ฟล", "ล์"]


@pytest.mark.parametrize("letters", ALPHABETS, ids=NAMES)
def test_words_are_counted_and_found_as_by_a_scan(letters, monkeypatch):
    monkeypatch.setattr("dragoman.memory.concordance._BATCH", 100)
    monkeypatch.setattr("dragoman.memory.concordance._FIRST_LOOK", 2)
    chance = random.Random(2)
    lines = [ALPHABETS[letters].join(line) for line in sentences(chance, letters, 1000)]
    memory = Memory(
        MemoryUnit(source, f"{target}\n.")
        for source, target in zip(lines, lines[500:], strict=False)
    )
    units = [(unit, set(words(unit.source))) for unit in memory]
    for line in chance.sample(lines, 40):
        wanted = [*words(line)[: chance.randint(1, 2)], *["none"] * (chance.random() < 0.1)]
        having = [unit for unit, source in units if source >= set(wanted)]
        assert sorted(memory.with_words(wanted, 1000)) == sorted(having)
        shortest = sorted(len(unit.source) for unit in having)[:3]
        assert [len(unit.source) for unit in memory.with_words(wanted, 3)] == shortest
        assert memory.frequency(wanted[-1]) == sum(wanted[-1] in each[1] for each in units)
