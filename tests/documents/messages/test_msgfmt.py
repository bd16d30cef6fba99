"""`check --rules-only` on PO entries with planted faults. `msgfmt --check` is the oracle."""

import os
import random
import re
import subprocess

import polib
import pytest
from support.oracles import program

import dragoman

RUSSIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);"
GERMAN = "nplurals=2; plural=(n != 1);"
# For each flag, the placeholders that a source may have. Each @ is a name, and each ^ a position.
PLACEHOLDERS = {
    "c": "%s %d %i %u %ld %zu %lld %.2f %5d %x %c %p %*d %.*s %<PRIu64>",
    "objc": "%@ %s %d %ld %f",
    "python": "%s %d %r %.1f %05d",
    "python ": "%(@)s %(@)d %(@).2f",
    "python-brace": "{@} {@.size} {@:d} {@:>5}",
    "php": "%s %d %.2f %05d",
    "java": "{^} {^,number} {^,date}",
    "java-printf": "%s %d %,d %.1f %tY",
    "javascript": "%s %d %f",
    "csharp": "{^} {^:N2} {^,5}",
    "ruby": "%{@} %<@>d %<@>.2f",
    "perl": "%s %d %.1f",
    "perl-brace": "{@}",
    "sh": "$@ ${@}",
    "qt": "%^ %L^",
    "kde": "%^",
    "lua": "%s %d %f",
    "awk": "%s %d %f",
    "tcl": "%s %d",
}
WORDS = [
    ("The house", "Das Haus"),
    ("has", "hat"),
    ("and", "und"),
    ("for", "für"),
    ("now", "jetzt"),
]
# msgfmt lets these pass, though Python raises on the first, and the second swallows a word.
STRICTER = "Python's format: a } belongs|is read as one placeholder"
NUMBERED = {"c", "objc", "php", "java-printf", "javascript", "perl", "awk", "tcl"}


def spelt(flag, choose):
    first = 1 if flag in ("qt", "kde") else 0
    kinds = choose.choices(PLACEHOLDERS[flag].split(), k=choose.randint(1, 3))
    names = iter(["name", "count", "total"])
    kinds = kinds if flag == "objc" else [each.replace("@", next(names)) for each in kinds]
    return [each.replace("^", str(at)) for at, each in enumerate(kinds, first)]


def sentence(placeholders, side):
    pairs = zip(WORDS, placeholders, strict=False)
    return " ".join([*(f"{word[side]} {each}" for word, each in pairs), WORDS[-1][side]])


def reordered(flag, own):
    """Validly."""
    if flag in NUMBERED and "*" not in "".join(own):
        return [f"%{at}${each[1:]}" for at, each in enumerate(own, 1)][::-1]
    return own if flag in (*NUMBERED, "python", "lua") else own[::-1]


def changed(flag, own, choose):
    """Mostly a fault. Some changes are harmless in some languages."""
    at, other = choose.randrange(len(own)), choose.choice(spelt(flag, choose))
    one = own[at]
    in_place = [
        "",
        other,
        f"{one} {other}",
        one[:-1],
        one[1:],
        one.replace("name", "Name").replace("count", "Zahl").replace("0", "7").replace("1", "7"),
        one.replace("%", "％").replace("{", "(").replace("$", "€"),
        one.replace("%", "%%").replace("{", "{{"),
        f"{one} %",
        f"{one} {{",
        f"{one}}}",
        f"l'{one}",
        one.replace("%", "%1$"),
    ]
    if choose.random() < 0.15:
        return own[::-1]
    return [*own[:at], choose.choice(in_place), *own[at + 1 :]]


def planted(seed, count, rule):
    """A catalogue, and for each of its entries whether it is meant to be right."""
    choose, file, are_right = random.Random(seed), polib.POFile(wrapwidth=0), []
    file.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
    file.metadata["Plural-Forms"] = rule
    for number in range(count):
        flag = choose.choice(list(PLACEHOLDERS))
        own, kind = spelt(flag, choose), choose.random()
        theirs = own if kind < 0.25 else reordered(flag, own) if kind < 0.4 else None
        source, text = sentence(own, 0), sentence(theirs or changed(flag, own, choose), 1)
        if 0.15 < kind < 0.25:
            source, text = choose.choice([(f"{source}\n", text), (source, f"\n{text}")])
        are_right.append(kind < 0.15 or 0.25 <= kind < 0.4)
        entry = polib.POEntry(msgctxt=f"k{number}", msgid=source, msgstr=text)
        entry.flags = [f"{flag.strip()}-format"]
        if choose.random() < 0.25:
            forms = [sentence(own, 1) + "\n" * source.endswith("\n")] * int(rule[9])
            forms[choose.randrange(len(forms))] = text
            entry.msgid_plural, entry.msgstr, entry.msgstr_plural = (
                source,
                "",
                dict(enumerate(forms)),
            )
        file.append(entry)
    return file, are_right


def fatal_lines(path):
    command = [program("msgfmt"), "--check", "-o", os.devnull, path]
    done = subprocess.run(command, capture_output=True, text=True, env={"LC_ALL": "C"})
    lines = re.findall(r"(?m)^.*?:(\d+): (?!warning)", done.stderr)
    assert bool(lines) == bool(done.returncode), done.stderr
    return list(map(int, lines))


def verdicts(tmp_path, seed, rule):
    """For each entry: it, whether it is meant to be right, whether msgfmt refuses it, and ours."""
    file, are_right = planted(seed, 1000, rule)
    file.save(path := tmp_path / "de.po")
    lines = path.read_text().split("\n")
    fatal = {re.findall(r'"(k\d+)"', "".join(lines[:at]))[-1] for at in fatal_lines(path)}
    ours = {}
    for each in dragoman.check(path, rules_only=True):
        ours.setdefault(each.key.partition(",")[0], []).extend(each.warnings)
    for entry, is_right in zip(file, are_right, strict=True):
        yield entry, is_right, entry.msgctxt in fatal, ours[entry.msgctxt]


@pytest.mark.parametrize(("seed", "rule"), [(1, GERMAN), (2, RUSSIAN)])
def test_check_agrees_with_msgfmt(tmp_path, seed, rule):
    refused = 0
    for entry, is_right, is_fatal, warnings in verdicts(tmp_path, seed, rule):
        refused += is_fatal
        would_not_load = any(each.startswith("it would not load") for each in warnings)
        is_stricter = any(re.search(STRICTER, each) for each in warnings)
        assert would_not_load == (is_fatal or is_stricter), (str(entry), warnings)
        assert not (is_right and warnings), (str(entry), warnings)
    assert 300 < refused < 700


HEADER = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n{}"\n\n'
HOUSE = 'msgid "The house"\nmsgstr "Das Haus"\n\n'
PLURAL = 'msgid "A house"\nmsgid_plural "Some houses"\nmsgstr[0] "Ein Haus"\n'


@pytest.mark.parametrize(
    ("rule", "entries", "said"),
    [
        (GERMAN, HOUSE + HOUSE, "twice"),
        (GERMAN, HOUSE + 'msgid "The house"\nmsgstr ""\n', "twice"),
        (GERMAN, 'msgid "The house"\nmsgstr "Das \\Haus"\n', "\\H is no escape"),
        (GERMAN, PLURAL, "it has 1 plural forms, and the header says 2"),
        (GERMAN, PLURAL + 'msgstr[1] "Viele Häuser"\nmsgstr[2] "Viele Häuser"\n', "3 plural forms"),
        (GERMAN, PLURAL + 'msgstr[2] "Viele Häuser"\n', "not numbered in order"),
        ("", PLURAL + 'msgstr[1] "Viele Häuser"\n', "no Plural-Forms"),
        ("nplurals=2; plural=n%3;", HOUSE, "more forms than nplurals"),
        ("nplurals=2; plural=n/0;", HOUSE, "cannot be read"),
        ("nplurals=INTEGER; plural=EXPRESSION;", HOUSE, "cannot be read"),
    ],
)
def test_faults_of_the_file_are_found_too(tmp_path, rule, entries, said):
    (path := tmp_path / "de.po").write_text(
        HEADER.format(rule and f"Plural-Forms: {rule}\\n") + entries
    )
    assert fatal_lines(path)
    warnings = [w for each in dragoman.check(path, rules_only=True) for w in each.warnings]
    assert [each for each in warnings if each.startswith("its file would not") and said in each]
