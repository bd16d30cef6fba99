"""Finds the spans that must come through translation character for character."""

import re
from collections.abc import Iterable, Iterator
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

# The model never sees these: it would translate their words, or cannot spell their signs.
_HIDDEN = [
    f"[{ATOMS}]",
    r"(?::[A-Za-z][\w:.+-]{0,40}:)?(?:``[^\n]{1,500}?``|`[^`\n]{1,500}`_{0,2})",
    r"(?<![\w|])\|[A-Za-z][\w-]{0,40}\|(?![\w|])",
    r"(?<![\w:;.,!?)\]}>/\\'’\"”]):[A-Za-z_]\w+:?(?![\w:`])|(?<=['\"“]):[a-z_]\w+",
    r"(?<![\w$])\$[1-9](?![\w$]|[.,]\d|[ -](?:[mb]|tr)illion)",
    r"(?s:<style\b[^<>]{0,500}>[^<]{0,20000}+</style>|<script\b.{0,20000}?</script>)",
    TAG.pattern,
    r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
    rf"(?<![\w.+-])(?:[A-Za-z][A-Za-z0-9+.-]{{1,20}}://|www\.|mailto:){_TAIL}",
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+",
    rf"(?<!\w)(?:[A-Za-z]:|\\|%\w{{1,40}}%)\\(?:(?:[A-Z][\w()]* ){{1,3}}[\w()]+\\|{_BODY})+"
    r"(?<![.,;:!?])",
    rf"(?<![\w/.:~)\]€$£¥%])(?:~|\.\.?)?/(?=[\w.]){_TAIL}",
    r"(?<![\w/.-])[\w.-]{1,80}(?:/[\w.-]{1,80}){1,20}\.[A-Za-z]\w{0,4}\b",
    rf"(?<![\w.-])[A-Za-z][\w-]{{1,62}}(?:\.[\w-]{{1,63}}){{0,4}}\.[a-z]{{2,6}}/{_TAIL}",
    r"\{%.{1,500}?%\}|<%.{1,500}?%>",
    r"%[-_0^]?[A-Za-z](?:(?:[-/.:]|,? )?%[-_0^]?[YmHMIjbBaApZ]|[-/.:]%[-_0^]?[dSye]){1,12}\b",
    rf"{_PRINTF}(?:hh|ll|[hlLzjt])?[diuoxXeEfgGcsrpSbB@vq](?![A-Za-z]{{2}})|%#@\w+@|%%",
    r"%L?n\b|%L\d\d?\b",  # Qt's count, and its arguments in the locale's digits.
    # Letters may follow a directive, as in %.2fms. Where its end is unclear, as in %site, they are
    # kept with it. After a digit it is a percentage, as in the German "5%ig".
    rf"(?=%(?:[(<]|\d\d?\$|0\d|\d*\.\d)){_PRINTF}l?[diufs]|%[sd](?=[A-Z])",
    r"(?<!\d)(?<!\d\s)%[A-Za-z]\w{1,40}(?:%(?!\w))?(?![\w%])",
    r"%[A-Z_][A-Z_0-9]{1,40}%|%\d\d?\b|\$[A-Za-z_]\w*\$?|\$\([\w.]{1,80}\)",
    r"(?<![\w-])--?[A-Za-z][\w-]*=\S+(?<![.,;])|(?<![^\s(\[])--[a-z][\w-]*",
    r"(?<![\w.])[A-Za-z_][\w.]{0,80}\((?:[\w.]*[=_'\"][^()]{0,80})?\)",
    r"(?<![\w.])(?=[\w.]{0,80}_)[A-Za-z_]\w*(?:\.\w+)*",
    r"(?<![\w.])[a-z]{2,}(?:[A-Z][a-z0-9]+)+\b",
    r"(?<![\w@#&])[@#][A-Za-z]\w+",
    _DATE_PATTERN,
    r"^(?:ltr|rtl)$",  # Catalogues hold their writing's direction as a message.
    _EMOJI,
]
# The model mostly copies these, and translates the sentence better if it sees them.
_CHECKED = [
    r"(?<![\w+])\+\d[\d ()-]{6,24}\d",
    r"(?<![\w.,])v?\d+(?:\.\d+){2,}(?:-[a-z]+\d*)?\b",
    r"(?<![\w.,-])(?=[A-Z-]{0,30}\d)(?=[\d-]{0,30}[A-Z])[A-Z0-9]+(?:-[A-Z0-9]+)+\b",
    r"(?<![\w.,-])\d{2,}(?:-\d{2,}){2,}\b|(?<![\w.,])\d{7,}\b",
    r"\b(?=[A-Za-z]{0,30}\d+[A-Za-z]+\d)[A-Za-z0-9]{6,}\b|\b0x[0-9A-Fa-f]+\b",
    r"(?<![\w.-])[A-Za-z][\w-]{1,62}(?:\.[a-z][\w-]{1,62})+\b",
]
SPAN = re.compile(
    rf"(?P<brace>[$#%]?\{{)|(?P<hidden>{'|'.join(_HIDDEN)})|(?P<checked>{'|'.join(_CHECKED)})"
)
# Every span matches this, and most prose does not. It is many times quicker than SPAN.
HINT = re.compile(
    r"""[^A-Za-z ,.'"?!;()’“”-]|[a-z][A-Z]|\.[^ "”]|--|\w\(|yy|YY|MM|EEE|dd-|DD-|^ltr$|^rtl$"""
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


class Protected(NamedTuple):
    start: int
    end: int
    kind: Literal["word", "name", "number", "currency", "checked"]
    """A `checked` span is shown to the model. The others hide behind a stand-in of their kind."""


def protected_spans(text: str, plural: bool = False) -> Iterator[Protected]:
    """Yields the spans in order. With `plural`, # is a number, as in an ICU plural's branch."""
    if not HINT.search(text):
        return
    at = 0
    closing = _closing_braces(text) if "{" in text else {}
    while match := SPAN.search(text, at):
        start, end = match.span()
        if match["brace"]:
            if end - 1 not in closing:
                yield from _signs(text, at, end) if plural else ()
                at = end
                continue
            end = closing[end - 1] + 1
        yield from _signs(text, at, start) if plural else ()
        if match["checked"]:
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
    blots = []
    for start, end, _ in protected_spans(text):
        if not re.match(f"[{_PICTURE}]", text[start]):  # An emoji may end a sentence.
            blots.append((start, end, "X" * (end - start)))
    return replaced(text, blots)


def shadow(text: str) -> str:
    """The blotted text with its separators as tabs, for finding sentences."""
    return SEPARATOR.sub(lambda match: "\t" * len(match[0]), blotted(text))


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
