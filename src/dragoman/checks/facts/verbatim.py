"""Checks what must come through character for character: placeholders, tags, addresses, code."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Literal, NamedTuple

from dragoman.checks.findings import Finding, Kind
from dragoman.checks.language import Language
from dragoman.checks.passage import Doubt, shortened
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import ATOMS
from dragoman.text.protected import icu_branches, protected_spans, unpadded
from dragoman.text.sentences import Span

# Everything that is checked here has one of these, and most prose has none.
_HINT = re.compile(rf"[{{<`@/\\_&{ATOMS}]|%[^ .,]|%\.\d|\$[^ \d]|:[A-Za-z]|www\.|--[a-z]|\(\)")
_PLACEHOLDER = re.compile(rf"[%{{{ATOMS}]|[$#]\{{|\$[A-Za-z_(]|:[A-Za-z]|<%")
_ADDRESS = re.compile(r"://|^www\.|^mailto:|.@.+\.|\\|^[~.]*/.+[/.]|/.*\.[A-Za-z]")
_CODE = re.compile(r"^`|^--|[A-Za-z]_[A-Za-z]|[a-z]\(\)$")
_POSITIONAL = re.compile(r"%[^($<{%A-Za-z]*[hlLzjt]{0,2}[A-Za-z@]|\{(?:[:!][^{}]*)?\}")
_GLUED = re.compile(r"%[sdf][a-z]+")
_STRFTIME = re.compile(r"%[-_0^]?[A-Za-z][-/.:, ]{0,2}%")
_PERCENTAGE = re.compile(r"%\d+")
_POSITION = re.compile(r"%\d\d?\$")
_NAMED = re.compile(r"%(?:\d\d?(?:\$|\Z)|L?n\Z|L\d|[({<])|[$#]?\{+ *[\w$.-]|:[A-Za-z]")
# Template engines ignore spaces inside double braces. Python's format does not, in single ones.
_MAY_BE_PADDED = re.compile(r"\{[{ $]")
_QT_ARGUMENT = re.compile(r"%L?(?:n|[1-9](?![\d$]))")
_PLAIN_QT_ARGUMENT = re.compile(rf"{_QT_ARGUMENT.pattern}(?![A-Za-z_]|\.\d|[-+#]\w)")
_REFERENCE = re.compile(r"\$t\([\w.:-]{1,200}")  # i18next's, to another message.
_BRACKETED_WORD = re.compile(r"<(?!img>|input>|wbr>)[A-Za-z]{3,}>")
_ATTRIBUTE = re.compile(r"""\s([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"'>]++))""")
_PROSE_ATTRIBUTES = frozenset(
    "title alt label aria-label placeholder value summary example lang hreflang dir".split()
)
_DEEPEST = 8


class Item(NamedTuple):
    span: Span
    kind: Literal["placeholder", "tag", "address", "code", "syntax", "free"]
    """`syntax` is what surrounds the branches of an ICU message."""
    key: str
    """What the other side must have too. It is empty if nothing is required."""


def read(text: str, language: Language, other: str) -> list[Item]:
    """The text's verbatim items, in order. `other` is the other text of the pair."""
    if not _HINT.search(text):
        return []
    items = [_unglued(item, other) for item in _items(text, 0, 0)]
    if "%" in text:
        items = _with_qt_arguments(items, text, other)
    if language.percent_first:
        theirs = set(_PERCENTAGE.findall(other))
        items = [_without_percent(item, other) for item in items]
        return [i for i in items if not _PERCENTAGE.fullmatch(i.key) or i.key in theirs]
    return items


def _unglued(item: Item, other: str) -> Item:
    """%site is a name if both texts have it. %sclick is %s and a word, which is translated."""
    if _GLUED.fullmatch(item.key) and item.key not in other:
        return item._replace(key=item.key[:2])
    return item


def _without_percent(item: Item, other: str) -> Item:
    """The sign of a percentage may stand before a placeholder too, as in %{done}."""
    if item.key.startswith("%{") and item.key not in other:
        return item._replace(key=item.key[1:])
    return item


def _with_qt_arguments(items: list[Item], text: str, other: str) -> list[Item]:
    """Qt's %1 and %n end where they are, whatever follows: %1e, %Ln時間, or the Turkish %%1."""
    if not (plain := _PLAIN_QT_ARGUMENT.findall(f"{text} {other}")):
        return items
    has_count = any(each.endswith("n") for each in plain)
    taken = {at for item in items if item.kind != "placeholder" for at in range(*item.span)}
    own = [
        Item(Span(*found.span()), "placeholder", found[0])
        for found in _QT_ARGUMENT.finditer(text)
        if found.start() not in taken and (has_count or not found[0].endswith("n"))
    ]
    starts = {at for item in own for at in (item.span.start - 1, item.span.start)}
    return sorted([*own, *(i for i in items if i.key[:1] != "%" or i.span.start not in starts)])


def _items(text: str, offset: int, depth: int) -> Iterator[Item]:
    done = 0
    for start, end, _ in protected_spans(text):
        if start < done:
            continue
        if reference := _REFERENCE.match(text, start):
            done = end = reference.end()
        words = text[start:end]
        span = Span(offset + start, offset + end)
        if depth < _DEEPEST and (branches := icu_branches(words)):
            # One language may need a plural or a select where another has the bare argument.
            at, key = 0, "{" + words[1:].partition(",")[0].strip() + "}"
            for first, last in ((branch.start, branch.end) for branch in branches):
                yield Item(Span(span.start + at, span.start + first), "syntax", key)
                yield from _items(words[first:last], span.start + first, depth + 1)
                at, key = last, ""
            yield Item(Span(span.start + at, span.end), "syntax", "")
        elif tag := TAG.fullmatch(words):
            yield Item(span, "tag", f"<{tag[1]}{tag[2]}{tag[3]}>")
        elif words[0] == "&" or _STRFTIME.match(words):
            # A translator may spell an entity out, and put a date's fields in another order.
            yield Item(span, "free", "")
        elif _PLACEHOLDER.match(words):
            # After a digit, % is the sign of a percentage, as in the German "5%ig".
            if not (words[0] == "%" and text[start - 1 : start].isdigit()):
                yield Item(span, "placeholder", words)
        elif text[start - 1 : start + 1] == "-/":
            continue  # As in the German "Vor-/Nachname".
        elif words[0] != "`" and _ADDRESS.search(words):
            words = _trimmed(words)
            yield Item(Span(span.start, span.start + len(words)), "address", words)
        elif _CODE.search(words):
            words = words if words[0] == "`" else _trimmed(words)
            yield Item(Span(span.start, span.start + len(words)), "code", words)


def _trimmed(words: str) -> str:
    """Chinese, Japanese and Korean go on right after an address, with no space."""
    return "".join(takewhile(lambda letter: letter < "\u3040", words)) or words


def check(source: str, kept: list[Item], target: str, written: list[Item]) -> Iterator[Finding]:
    due, there = (Counter(item.key for item in items if item.key) for items in (kept, written))
    if any(item.kind == "syntax" for item in (*kept, *written)):
        # The number of branches differs between languages.
        due, there = Counter(due.keys()), Counter(there.keys())
        if _lacks_other(target) and not _lacks_other(source):
            yield Finding("placeholder", "the translation lacks the branch other")
    elif due == there:
        yield from _order(kept, written)
        yield from _attributes(source, kept, target, written)
    lost, added = due - there, there - due

    def weighed(*items: Item) -> type[Finding]:
        """A placeholder with a name or a number is filled in as often as it stands there."""
        are_repeats = all(_is_named(i) and due[i.key] and there[i.key] for i in items)
        return Doubt if are_repeats or _is_in_brackets(items[0], source, target) else Finding

    strays: dict[str, list[Item]] = {}
    for item in reversed(written):
        if added[item.key] > 0:
            added[item.key] -= 1
            strays.setdefault(item.kind, []).append(item)
    for searches, item in enumerate(item for item in kept if lost[item.key] > 0):
        lost[item.key] -= 1
        words = source[item.span.start : item.span.end]
        if strays.get(item.kind):
            stray = strays[item.kind].pop()
            # German joins a noun to an address with a hyphen.
            if stray.key.startswith(f"{item.key}-") and stray.key[len(item.key) + 1 :].istitle():
                continue
            message = (
                f"the source has {shortened(item.key)}, the translation {shortened(stray.key)}"
            )
            yield weighed(item, stray)(_kind(item), message, item.span, stray.span, words)
        # Its neighbours can hide an item from `read`. The bound keeps the time linear.
        elif searches > 100 or item.kind == "tag" or target.count(item.key) < due[item.key]:
            message = f"the translation lacks {shortened(item.key)}"
            yield weighed(item)(_kind(item), message, item.span, None, words)
    for searches, item in enumerate(item for items in strays.values() for item in items):
        if item.key == "%%":  # A format string spells the source's "percent" this way.
            continue
        if searches > 100 or source.count(item.key) < there[item.key]:
            message = f"the translation adds {shortened(item.key)}"
            found = Doubt if item.kind == "code" else weighed(item)
            yield found(_kind(item), message, None, item.span)


def _lacks_other(text: str, depth: int = 0) -> bool:
    """An ICU message does not load unless each plural and each select has that branch."""
    for start, end, _ in protected_spans(text) if depth < _DEEPEST else ():
        branches = icu_branches(words := text[start:end])
        if branches and all(branch.selector != "other" for branch in branches):
            return True
        if any(_lacks_other(words[branch.start : branch.end], depth + 1) for branch in branches):
            return True
    return False


def _is_in_brackets(item: Item, source: str, target: str) -> bool:
    """Whether a tag is likelier a word, as in <Empty>, that the translation has in brackets too."""
    is_word = item.kind == "tag" and _BRACKETED_WORD.fullmatch(item.key) and "</" not in source
    return bool(is_word) and source.count("<") == target.count("<")


def _is_named(item: Item) -> bool:
    return item.kind == "placeholder" and bool(_NAMED.match(item.key))


def respelt(kept: list[Item], written: list[Item]) -> tuple[list[Item], list[Item]]:
    """Gives placeholders the same spelling on both sides, where most programs read them alike."""
    if any(_POSITION.match(item.key) for item in (*kept, *written)):
        kept, written = _numbered(kept), _numbered(written)
    spellings = {unpadded(item.key): item.key for item in kept if _MAY_BE_PADDED.match(item.key)}
    return kept, [i._replace(key=spellings.get(unpadded(i.key), i.key)) for i in written]


def _numbered(items: list[Item]) -> list[Item]:
    """A translation numbers its %s and %d to reorder them. A mixture of both kinds is a fault."""
    if any(_POSITION.match(item.key) for item in items):
        return items
    numbers = count(1)
    return [
        item._replace(key=f"%{next(numbers)}${item.key[1:]}")
        if item.key[:1] == "%" and _POSITIONAL.fullmatch(item.key)
        else item
        for item in items
    ]


def losses(kept: list[Item], target: str) -> Iterator[Finding]:
    written = _POSITION.sub("%", "".join(target.split()))
    for item in {item.key: item for item in kept if item.kind == "placeholder"}.values():
        if _POSITION.sub("%", "".join(item.key.split())) not in written:
            yield Finding("placeholder", f"the translation lacks {shortened(item.key)}", item.span)


def _kind(item: Item) -> Kind:
    return "tag" if item.kind == "tag" else "address" if item.kind == "address" else "placeholder"


def _order(kept: list[Item], written: list[Item]) -> Iterator[Finding]:
    """Placeholders such as %s are filled in order, and tags must still nest."""
    filled = ([i for i in items if _POSITIONAL.fullmatch(i.key)] for items in (kept, written))
    for due, there in zip(*filled, strict=True):
        if due.key != there.key:
            message = f"{due.key} and {there.key} are filled in order, and have changed places"
            yield Finding("placeholder", message, due.span, there.span)
            break
    if (crossed := _crossed(written)) and not _crossed(kept):
        yield Finding("tag", f"{crossed.key} is out of place", None, crossed.span)


def _attributes(
    source: str, kept: list[Item], target: str, written: list[Item]
) -> Iterator[Finding]:
    """For texts with the same tags. An attribute such as title is prose, and may be translated."""
    if "=" not in source and "=" not in target:
        return
    due, there = _settings(source, kept), _settings(target, written)
    for (tag, name, value), item in due.items():
        if (tag, name, value) not in there:
            new = [each for each in there if each[:2] == (tag, name) and each not in due]
            if new:
                ours, theirs = (shortened(f'{name}="{each}"') for each in (value, new[0][2]))
                message = f"the source has {ours}, the translation {theirs}"
            else:
                message = f"the translation lacks the {name} of {tag}"
            yield Finding("tag", message, item.span, there[new[0]].span if new else None)
            return


def _settings(text: str, items: list[Item]) -> dict[tuple[str, str, str], Item]:
    """Each attribute that is no prose: its tag, its name and its value."""
    return {
        (item.key, found[1].lower(), _spelt_alike(found[2] or found[3] or found[4] or "")): item
        for item in items
        if item.kind == "tag"
        for found in _ATTRIBUTE.finditer(text, *item.span)
        if found[1].lower() not in _PROSE_ATTRIBUTES
    }


def _spelt_alike(value: str) -> str:
    """A translator may number a placeholder, and pad it or a style with spaces."""
    return _POSITION.sub("%", "".join(value.split())).replace("&amp;", "&")


def _crossed(items: list[Item]) -> Item | None:
    tags = [item for item in items if item.kind == "tag"]
    closed, opened = {tag.key.replace("/", "", 1) for tag in tags if tag.key[1] == "/"}, []
    for tag in tags:
        if tag.key in closed:
            opened.append(tag.key)
        elif tag.key[1] == "/" and (not opened or opened.pop() != tag.key.replace("/", "", 1)):
            return tag
    return None
