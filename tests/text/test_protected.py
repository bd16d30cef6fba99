import random
import re

import pytest
from hypothesis import given
from support.documents import jumbles

from dragoman.text import protected
from dragoman.text.glossary import Glossary, occurrences
from dragoman.text.literal_tags import literal_tags
from dragoman.text.protected import icu_branches, protected_spans, shadow

ALL_SHAPES = re.compile("|".join(f"(?:{shape.pattern})" for shape in protected.SHAPES))


def found(text):
    return [text[start:end] for start, end, _ in protected_spans(text)]


@pytest.mark.parametrize(
    "span",
    """https://example.org/a_(b)?c=1&d=2 www.example.org/x ann.lee+news@mail.example.org
    C:\\Users\\Public\\a.txt /usr/local/bin/tool ~/notes.md src/main.py `two_words` --dry-run
    get_user() snake_case camelCase 900000000017345 AB-77-0019 3.10.12 0xFF %s %1$d %(name)s %.2f %@
    {0} {name!r:>4} {{user.name}} ${amount} %{name} #{name} %<name>s $HOME &nbsp; </s> 👨‍👩‍👧 🙏🏽
    @ann""".split(),
)
def test_a_span_is_found_whole_and_without_the_punctuation_around_it(span):
    assert found(f"Use {span}, then ({span}) or {span}.") == [span] * 3


@pytest.mark.parametrize(
    "text",
    [
        "He said, e.g. in the U.S., that 50% of and/or 20% off is fine.",
        "A well-known (old) 3.5 km.",
    ],
)
def test_prose_has_no_span(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("Total: %0.2fms", ["%0.2f"]),
        ("%(cum)0.2fms in %02dmin", ["%(cum)0.2f", "%02d"]),
        ("%1$sread on%2$s or %sLearn more%s", ["%1$s", "%2$s", "%s", "%s"]),
        ("%dpx on %site by %PRODUCTNAME, in %Temp%", ["%dpx", "%site", "%PRODUCTNAME", "%Temp%"]),
        ("eine 50%ige oder 5 %ige Lösung, 100%compatible", []),
    ],
)
def test_a_placeholder_with_letters_after_it(text, spans):
    assert found(text) == spans


def test_the_branches_of_a_plural():
    text = "{n, plural, offset:1 =0 {none} other {# of {name}}}"
    assert [text[start:end] for start, end, *_ in icu_branches(text)] == ["none", "# of {name}"]


@given(jumbles("{", "}", "%", "s", "<b>", "</b>", "<br>", "`", "/", "a@b.cd", "😀", "_", ".", "1"))
def test_spans_are_ordered_and_tags_come_back(text):
    bounds = [at for span in protected_spans(text) for at in span[:2]]
    assert bounds == sorted(bounds) and len(shadow(text)) == len(text)
    if inline := literal_tags(text):
        parts = inline.parts(inline.marked)
        assert "".join(part if isinstance(part, str) else part.raw for part in parts) == text


def test_a_glossary_finds_the_longest_term_and_its_inflections():
    terms = {"drive": "Laufwerk", "hard drive": "Festplatte", "battery": "Akku", "Apple": ""}
    text = "Hard drives, a drive, batteries, an apple, a driveway and Apple."
    got = [(text[t.start : t.end], t.target, t.keep) for t in Glossary(terms, "en").find(text)]
    assert got == [
        ("Hard drives", "Festplatte", False),
        ("drive", "Laufwerk", False),
        ("batteries", "Akku", False),
        ("Apple", "Apple", True),
    ]
    assert occurrences("Haus", "Häuser, ein Rathaus, eine Maus", "de") == 2


def test_the_quick_check_for_spans_misses_none():
    rng, parts = random.Random(0), [*"aAx ,.'\"?!;()’“”-", "www", "ooo", "get", "mailto"]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 7))) for _ in range(30_000)]
    holding = list(filter(ALL_SHAPES.search, texts))
    assert len(holding) > 100 and not [t for t in holding if not protected.HINT.search(t)]


def test_each_shape_holds_its_sign_and_the_hint():
    parts = [
        *"aAxé1 ,.'\"?!;:()“„…-_/\\%$@#&<>{}`|=+~😀❶\u20e3\U000f8001",
        *"www. :// mailto: yyyy MM dd HH :mm ss ltr 0x 12 1234567 -- .com &lt; <b> %s Ab".split(),
        *("<style></style>", "{%", "%}", "%Y", "C:", "1.2.3", "+49 30 ", "a1b2c3", "-12-", "%n"),
    ]
    rng, met = random.Random(0), set()
    shapes = [(re.compile(shape.pattern), re.compile(shape.sign)) for shape in protected.SHAPES]
    for _ in range(12_000):
        text = "".join(rng.choices(parts, k=rng.randint(1, 7)))
        for pattern, sign in shapes:
            if pattern.search(text):
                met.add(pattern)
                assert sign.search(text) and protected.HINT.search(text), (text, pattern)
        if "{" not in text:
            expected = [found.span() for found in ALL_SHAPES.finditer(text)]
            assert [span[:2] for span in protected_spans(text)] == expected
        blank = protected.SEPARATOR.sub(lambda m: "\t" * len(m[0]), protected.blotted(text))
        assert shadow(text) == blank
    assert len(met) >= len(shapes) - 3
