"""Finds the spans that must come through translation character for character."""

import heapq
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from dragoman.text.literal_tags import TAG
from dragoman.text.marked import ATOMS, BREAKS
from dragoman.text.sentences import replaced

_PICTURE = "\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff"
_EMOJI = f"(?:[{_PICTURE}]|[0-9#*]\ufe0f?\u20e3)[{_PICTURE}\ufe0f\u200d\U000e0020-\U000e007f]*"
# A URL or path may hold brackets, and does not end in the sentence's punctuation.
_BODY = rf"[^\s<>\"“”()\[\]{ATOMS}{BREAKS}\u3000-\u303f\uff00-\uffef]"
_TAIL = rf"(?:{_BODY}|\({_BODY}{{0,200}}\)|\[{_BODY}{{0,200}}\])+(?<![.,;:!?'’*])"
_PRINTF = r"%(?:\([\w.]{1,80}\)|<\w{1,80}>|\d\d?\$)?[-+0#']*(?:\d+|\*)?(?:\.(?:\d+|\*))?"
_FIELD = r"(?:y{2,4}|Y{2,4}|M{1,4}|[dD]{1,4}|E{3,4}|[Hh]{1,2}|mm?|ss?|SSS|a|A|tt|Z|z{1,4})"
# It begins or ends with a field that is no word, which keeps out "a mm" and "MM a".
_DATE_PATTERN = (
    r"(?<![\w'’])(?=(?:\w{1,4}(?:[-/.:]|,? )){0,3}"
    r"(?:y{4}|Y{4}|MMM|EEE|[Hh]:mm|mm:ss|[dD]{2}[-/.]|MM[-/.]|HH:))"
    rf"(?![aA] ){_FIELD}(?:(?:[-/.:]|[,.]? |'T'){_FIELD}\b){{1,9}}(?!\w)(?<![dyYDM] a)"
)


class _Shape(NamedTuple):
    sign: str
    """Every match of `pattern` holds a match of this, which is many times quicker to look for."""
    pattern: str
    kind: Literal["brace", "hidden", "checked"] = "hidden"


# Where two shapes match at one place, the earlier one counts.
SHAPES = [
    _Shape(r"\{", r"[$#%]?\{", "brace"),
    # The model never sees these: it would translate their words, or cannot spell their signs.
    _Shape(f"[{ATOMS}]", f"[{ATOMS}]"),
    _Shape("`", r"(?::[A-Za-z][\w:.+-]{0,40}:)?(?:``[^\n]{1,500}?``|`[^`\n]{1,500}`_{0,2})"),
    _Shape(r"\|", r"(?<![\w|])\|[A-Za-z][\w-]{0,40}\|(?![\w|])"),
    _Shape(
        ":[A-Za-z_]",
        r"(?<![\w:;.,!?)\]}>/\\'’\"”]):[A-Za-z_]\w+:?(?![\w:`])|(?<=['\"“]):[a-z_]\w+",
    ),
    _Shape(r"\$", r"(?<![\w$])\$[1-9](?![\w$]|[.,]\d|[ -](?:[mb]|tr)illion)"),
    _Shape("<", r"(?s:<style\b[^<>]{0,500}>[^<]{0,20000}+</style>|<script\b.{0,20000}?</script>)"),
    _Shape("<", TAG.pattern),
    _Shape("&", r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});"),
    _Shape(
        r"://|www\.|mailto:",
        rf"(?<![\w.+-])(?:[A-Za-z][A-Za-z0-9+.-]{{1,20}}://|www\.|mailto:){_TAIL}",
    ),
    _Shape("@", r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"),
    _Shape(
        r"\\",
        rf"(?<!\w)(?:[A-Za-z]:|\\|%\w{{1,40}}%)\\(?:(?:[A-Z][\w()]* ){{1,3}}[\w()]+\\|{_BODY})+"
        r"(?<![.,;:!?])",
    ),
    _Shape("/", rf"(?<![\w/.:~)\]€$£¥%])(?:~|\.\.?)?/(?=[\w.]){_TAIL}"),
    _Shape("/", r"(?<![\w/.-])[\w.-]{1,80}(?:/[\w.-]{1,80}){1,20}\.[A-Za-z]\w{0,4}\b"),
    _Shape(
        "/", rf"(?<![\w.-])[A-Za-z][\w-]{{1,62}}(?:\.[\w-]{{1,63}}){{0,4}}\.[a-z]{{2,6}}/{_TAIL}"
    ),
    _Shape("%", r"\{%.{1,500}?%\}|<%.{1,500}?%>"),
    _Shape(
        "%",
        r"%[-_0^]?[A-Za-z](?:(?:[-/.:]|,? )?%[-_0^]?[YmHMIjbBaApZ]|[-/.:]%[-_0^]?[dSye]){1,12}\b",
    ),
    _Shape(
        "%", rf"{_PRINTF}(?:hh|ll|[hlLzjt])?[diuoxXeEfgGcsrpSbB@vq](?![A-Za-z]{{2}})|%#@\w+@|%%"
    ),
    _Shape("%", r"%L?n\b|%L\d\d?\b"),  # Qt's count, and its arguments in the locale's digits.
    # Letters may follow a directive, as in %.2fms. Where its end is unclear, as in %site, they are
    # kept with it. After a digit it is a percentage, as in the German "5%ig".
    _Shape("%", rf"(?=%(?:[(<]|\d\d?\$|0\d|\d*\.\d)){_PRINTF}l?[diufs]|%[sd](?=[A-Z])"),
    _Shape("%", r"(?<!\d)(?<!\d\s)%[A-Za-z]\w{1,40}(?:%(?!\w))?(?![\w%])"),
    _Shape("%", r"%[A-Z_][A-Z_0-9]{1,40}%|%\d\d?\b"),
    _Shape(r"\$", r"\$[A-Za-z_]\w*\$?|\$\([\w.]{1,80}\)"),
    _Shape("=", r"(?<![\w-])--?[A-Za-z][\w-]*=\S+(?<![.,;])"),
    _Shape("--", r"(?<![^\s(\[])--[a-z][\w-]*"),
    _Shape(r"\((?<=[\w.].)", r"(?<![\w.])[A-Za-z_][\w.]{0,80}\((?:[\w.]*[=_'\"][^()]{0,80})?\)"),
    _Shape("_", r"(?<![\w.])(?=[\w.]{0,80}_)[A-Za-z_]\w*(?:\.\w+)*"),
    _Shape("[A-Z](?<=[a-z].)", r"(?<![\w.])[a-z]{2,}(?:[A-Z][a-z0-9]+)+\b"),
    _Shape("[@#]", r"(?<![\w@#&])[@#][A-Za-z]\w+"),
    _Shape("yyyy|YYYY|MM|EEE|:mm|:ss|HH:|[dD][dD][-/.]", _DATE_PATTERN),
    _Shape(r"\A[lr]t", r"^(?:ltr|rtl)$"),  # Catalogues hold their writing's direction as a message.
    _Shape(f"[{_PICTURE}\u20e3]", _EMOJI),
    # The model mostly copies these, and translates the sentence better if it sees them.
    _Shape(r"\+", r"(?<![\w+])\+\d[\d ()-]{6,24}\d", "checked"),
    _Shape(r"\.\d+\.\d", r"(?<![\w.,])v?\d+(?:\.\d+){2,}(?:-[a-z]+\d*)?\b", "checked"),
    _Shape(
        "-[A-Z0-9]",
        r"(?<![\w.,-])(?=[A-Z-]{0,30}\d)(?=[\d-]{0,30}[A-Z])[A-Z0-9]+(?:-[A-Z0-9]+)+\b",
        "checked",
    ),
    _Shape(
        r"\d(?:-\d|\d{6})", r"(?<![\w.,-])\d{2,}(?:-\d{2,}){2,}\b|(?<![\w.,])\d{7,}\b", "checked"
    ),
    _Shape(
        r"\d[A-Za-z]",
        r"\b(?=[A-Za-z]{0,30}\d+[A-Za-z]+\d)[A-Za-z0-9]{6,}\b|\b0x[0-9A-Fa-f]+\b",
        "checked",
    ),
    _Shape(r"\.[a-z]", r"(?<![\w.-])[A-Za-z][\w-]{1,62}(?:\.[a-z][\w-]{1,62})+\b", "checked"),
]
_SIGNS = {shape.sign: re.compile(shape.sign).search for shape in SHAPES}
# Every span matches this, and most prose does not.
HINT = re.compile(
    rf"""[^\w ,.'"?!;()’“”„«»…–—-]|[\d_{_PICTURE}]|[a-z][A-Z]|\.[^ "”“]|--|\w\("""
    r"|yy|YY|MM|EEE|[dD][dD]-|^ltr$|^rtl$"
)
_NUMERIC = re.compile(
    r"%.*[diuf]$|^%L?n$|^\$\d$|(?<![a-z])(?:n|num|number|count|total|plural|days|hours|minutes|seconds)(?![a-z])",
    re.IGNORECASE,
)
MAX_BRACES = 4000
# What ends a sentence though no full stop does: dot leaders, or an emoji before a capital.
SEPARATOR = re.compile(
    rf"[{BREAKS}]|(?:[._·=*~-] ?){{5,}}|(?<=[^\W\d] ){_EMOJI}(?= [A-Z][a-z]* |\s*$)"
)
_SEPARATOR_HINT = re.compile(f"[{BREAKS}{_PICTURE}\u20e3._·=*~-](?:(?<![._·=*~-])| ?[._·=*~-])")


class Protected(NamedTuple):
    start: int
    end: int
    kind: Literal["word", "name", "number", "currency", "checked"]
    """A `checked` span is shown to the model. The others hide behind a stand-in of their kind."""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiling all the shapes would slow the start of every command."""
    return re.compile(pattern)


class _Shapes:
    """Finds what an alternation of all shapes would, but tries only those whose sign is there."""

    def __init__(self, text: str) -> None:
        self._text = text
        signs = {sign for sign, search in _SIGNS.items() if search(text)}
        # A heap of each shape's next match: its start, the shape's index, and its end.
        self._next = [(-1, i, 0) for i, shape in enumerate(SHAPES) if shape.sign in signs]

    def first_from(self, at: int) -> tuple[int, int, str] | None:
        while self._next:
            start, index, end = self._next[0]
            if start >= at:
                return start, end, SHAPES[index].kind
            if found := _compiled(SHAPES[index].pattern).search(self._text, at):
                heapq.heapreplace(self._next, (found.start(), index, found.end()))
            else:
                heapq.heappop(self._next)
        return None


def protected_spans(text: str, plural: bool = False) -> Iterator[Protected]:
    """Yields the spans in order. With `plural`, # is a number, as in an ICU plural's branch."""
    if not HINT.search(text):
        return
    at, shapes = 0, _Shapes(text)
    closing = _closing_braces(text) if "{" in text else {}
    while found := shapes.first_from(at):
        start, end, kind = found
        if kind == "brace":
            if end - 1 not in closing:
                yield from _signs(text, at, end) if plural else ()
                at = end
                continue
            end = closing[end - 1] + 1
        yield from _signs(text, at, start) if plural else ()
        if kind == "checked":
            yield Protected(start, end, "checked")
        else:
            head = text[start : min(end, start + 40)]
            is_number = head[0] in "%{$#:" and _NUMERIC.search(head)
            yield Protected(start, end, "number" if is_number else "word")
        at = end
    yield from _signs(text, at, len(text)) if plural else ()


def _signs(text: str, start: int, end: int) -> Iterator[Protected]:
    return (Protected(i, i + 1, "number") for i in range(start, end) if text[i] == "#")


def _closing_braces(text: str) -> dict[int, int]:
    opened, closing = [], {}
    for brace in re.finditer("[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened and brace.start() - (start := opened.pop()) <= MAX_BRACES:
            closing[start] = brace.start()
    return closing


def pictures(text: str) -> list[str]:
    """The text's emoji, without the signs that only vary or join them."""
    return [] if text.isascii() else re.findall(f"[{_PICTURE}]", text)


def unpadded(text: str) -> str:
    """The text with no spaces just inside its braces."""
    return re.sub(r"(?<=\{) +|(?<! ) +(?=\})", "", text)


def without_spans(text: str, spans: Iterable[Protected]) -> str:
    """The text with one space in place of each span."""
    return replaced(text, [(start, end, " ") for start, end, _ in spans])


def blotted(text: str) -> str:
    """The text with X for each character of a span, so that nothing seems to end inside one."""
    if not HINT.search(text):
        return text
    blots = []
    for start, end, _ in protected_spans(text):
        if not re.match(f"[{_PICTURE}]", text[start]):  # An emoji may end a sentence.
            blots.append((start, end, "X" * (end - start)))
    return replaced(text, blots)


def shadow(text: str) -> str:
    """The blotted text with its separators as tabs, for finding sentences."""
    text = blotted(text)
    if not _SEPARATOR_HINT.search(text):
        return text
    return SEPARATOR.sub(lambda match: "\t" * len(match[0]), text)


class Branch(NamedTuple):
    start: int
    end: int
    plural: bool
    """Whether # is a number in it, as in a plural or a selectordinal."""
    selector: str
    ordinal: bool


def icu_branches(placeholder: str) -> list[Branch]:
    """The messages inside an ICU plural or select. The list is empty for any other text."""
    head = re.match(r"\{\s*\w+\s*,\s*(plural|selectordinal|select)\s*,", placeholder)
    if not head:
        return []
    closing, branches, at = _closing_braces(placeholder), [], head.end()
    while (start := placeholder.find("{", at)) in closing:
        selector = (placeholder[at:start].lstrip("}").split() or [""])[-1]
        at, ordinal = closing[start], head[1] == "selectordinal"
        branches.append(Branch(start + 1, at, head[1] != "select", selector, ordinal))
    return branches
