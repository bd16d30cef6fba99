"""A tag that holds only some of a word covers no more than that in the translation."""

import re

import pytest

from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.finish.tags import Stretch, place_tags
from dragoman.text.literal_tags import literal_tags
from dragoman.text.sentences import Span


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It has 10<sup>6</sup> cells.", "Es hat 10<sup>6</sup> Zellen."),
        ("5 m<sup>3</sup> of H<sub>2</sub>O", "H<sub>2</sub>O, und zwar 5 m<sup>3</sup>"),
        ("10<sup>-6</sup> in 6 cases", "10<sup>-6</sup> in 6 Fällen"),
        ("Of 106 tanks, 10<sup>6</sup> litres", "Von 106 Tanks 10<sup>6</sup> Liter"),
        ("We saw 10<sup>12</sup> stars.", "Wir sahen 1.0<sup>12</sup> Sterne."),
        ("CO<sub>2</sub> emissions", "Die CO<sub>2</sub>-Emissionen"),
        ("水は H<sub>2</sub>O です", "水是H<sub>2</sub>O。"),
        ("The house<sup>1</sup> is old.", "Das Haus<sup>1</sup> ist alt."),
        ("the 22<sup>nd</sup> day", "le 22<sup>e</sup> jour"),
        ("the 22<sup>nd</sup> day", "der 22<sup></sup>. Tag"),
        ("<b>T</b>he house is old.", "<b>D</b>as Haus ist alt."),
        ("He is <b>un</b>happy.", "Er ist <b>un</b>glücklich."),
        ("I read the <b>book</b>s.", "Ich lese die <b>Bücher</b>."),
        ("It needs <b>only 10 m</b><sup>3</sup>.", "Es braucht <b>nur 10 m</b><sup>3</sup>."),
        (
            "Read <a><i>https://</i><b>example.org/lo</b><i>ng</i></a> now.",
            "Lies jetzt <a><i>https://</i><b>example.org/lo</b><i>ng</i></a>.",
        ),
    ],
)
def test_a_tag_inside_a_word_does_not_grow(t5_model, source, expected):
    # In a message an exponent is kept whole. These stand for a document's runs, which are tags.
    source, expected = (re.sub("su[bp]>", "u>", text) for text in (source, expected))
    inline, target = literal_tags(source), literal_tags(expected).marked.text
    whole = Stretch(Span(0, len(inline.marked.text)), Span(0, len(target)))
    placed = run_alone(place_tags(inline.marked, target, [whole], t5_model), t5_model)
    assert "".join(p if isinstance(p, str) else p.raw for p in inline.parts(placed)) == expected
