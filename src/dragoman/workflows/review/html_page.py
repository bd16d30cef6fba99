"""The review report as one HTML file. It has no script, and asks for nothing from anywhere."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from string import Template

from babel import Locale, UnknownLocaleError

from dragoman.text import languages
from dragoman.text.sentences import Span
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.summary import needing_a_look

# Control characters are shown by their pictures, since a browser would hide them.
_CONTROLS = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n\r"}
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}]+(?:[ \u200c]+[{_RIGHT_TO_LEFT}]+)*")
_MOST_NAMED = 4


def page(segments: Sequence[Checked], notices: Sequence[str]) -> Iterator[str]:
    """`segments` are in their order for the page."""
    own = files(__package__) / "static"
    head, foot = (own / "page.html").read_text("utf-8").split("$rows\n")
    names = list(dict.fromkeys(sorted(each.file for each in segments if each.file)))
    pairs = list(dict.fromkeys((each.source_language, each.target_language) for each in segments))
    subject = [_listed(names, "files"), _listed(sorted(map(_direction, pairs)), "language pairs")]
    has_risk = any(each.risk is not None for each in segments)
    yield Template(head).substitute(
        style=(own / "page.css").read_text("utf-8"),
        summary=needing_a_look(sum(each.review for each in segments), len(segments), "segment"),
        subject=_text(" · ".join(filter(None, subject))),
        order=_order(has_risk),
        notices="".join(f"<li>{_text(_sentence(each))}</li>" for each in notices),
        measure="Risk" if has_risk else "Score",
    )
    for each in segments:
        language = _name(each.target_language) if len(pairs) > 1 else ""
        file = each.file if len(names) > 1 else ""
        yield _row(each, [each.place, each.key, file, language, each.state])
    yield foot


def _sentence(notice: str) -> str:
    """A notice that begins with a path keeps its small letter."""
    is_word = re.match(r"[a-z]+ ", notice)
    return f"{notice[0].upper()}{notice[1:]}." if is_word else f"{notice}."


def _order(has_risk: bool) -> str:
    if not has_risk:
        return (
            "Segments with warnings come first, and then those that the model is least sure of, "
            "by its score. There is no second opinion here; <code>--check</code> adds one, which "
            "finds errors that give no warning."
        )
    from dragoman.checks.risk.opinion import THRESHOLD

    return (
        "Segments with warnings come first, and then the riskiest. A segment needs a look if it "
        f"has a warning or a risk over {THRESHOLD:g}. "
        "Doubted words are <mark>marked</mark>. A low risk is no proof that a segment is right."
    )


def _row(segment: Checked, place: Iterable[str]) -> str:
    measure = segment.score if segment.risk is None else segment.risk
    unasked = f'<div class="skipped">Skipped: {", ".join(segment.unasked)}</div>'
    return (
        f'<tr class="{"review" if segment.review else "fine"}">'
        f'<td class="measure">{"" if measure is None else f"{measure:.2f}"}</td>'
        f'<td class="place">{"".join(f"<div>{_text(part)}</div>" for part in place if part)}</td>'
        f"{_side('source', segment.source, segment.source_spans, segment.source_language)}"
        f"{_side('text', segment.text, segment.text_spans, segment.target_language)}"
        f'<td class="reason">{_reason(segment.reason)}{unasked if segment.unasked else ""}</td>'
        "</tr>\n"
    )


def _side(name: str, text: str, spans: Sequence[Span], language: str | None) -> str:
    parts, at = [], 0
    for start, end in spans:
        parts += [_text(text[at:start]), f"<mark>{_text(text[start:end])}</mark>"]
        at = end
    return f'<td class="{name}" {_language(language)}>{"".join(parts)}{_text(text[at:])}</td>'


def _reason(reason: str) -> str:
    """The reason is in English, and right-to-left words that it quotes must not reorder it."""
    return _RIGHT_TO_LEFT_RUN.sub(r"<bdi>\g<0></bdi>", _text(reason))


def _text(text: str) -> str:
    return html.escape(text).translate(_CONTROLS)


@cache
def _language(code: str | None) -> str:
    """An Arabic sentence may well begin with a Latin name, so the language gives the direction."""
    if not code:
        return 'lang="" dir="auto"'
    try:
        direction = Locale.parse(code, sep="-").text_direction
    except (UnknownLocaleError, ValueError):
        direction = "auto"
    return f'lang="{html.escape(languages.conventional(code))}" dir="{direction}"'


def _name(code: str | None) -> str:
    return languages.name(code) if code else ""


def _direction(pair: tuple[str | None, str | None]) -> str:
    return " to ".join(map(_name, pair)) if all(pair) else ""


def _listed(names: Sequence[str], plural: str) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} {plural}"
