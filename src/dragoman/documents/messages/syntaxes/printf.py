"""printf in its dialects, where a plain percent sign is written twice."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from dragoman.documents.core.message_syntax import (
    ANY,
    Edit,
    MessageSyntax,
    Placeholder,
    Unloadable,
)
from dragoman.text.marked import Marked

_POSITION = r"(?P<position>\d{1,3})\$"
_NUMBER = r"\d{1,4}|\*(?:\d{1,3}\$)?"
_NO_VALUE = "no value"


@dataclass(frozen=True, eq=False)
class Dialect:
    """Each pattern is for one part of a directive, in the order in which the parts are written."""

    name: str
    argument: str
    flags: str
    size: str
    types: dict[str, str]
    """Each type of value, with the pattern of the conversions that take it."""
    whole: str = "(?!)"
    """Directives that have none of those parts, such as Ruby's %{name}."""
    mixes: bool = True
    """Whether one message may have directives with a name or position, and others without."""
    has_gaps: bool = True
    """Whether a message may use an argument without using those before it."""
    has_sizes: bool = False
    """Whether %ld and %d take different types."""
    takes_tuple: bool = False
    """Whether arguments without a name must all be used."""
    shows_strays: bool = False
    """Whether a percent sign that begins no directive is simply shown."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        conversions = "|".join(self.types.values())
        return re.compile(
            rf"%%|%(?:{self.whole}|(?:{self.argument})?(?P<flags>(?:{self.flags}){{0,8}})"
            rf"(?P<width>{_NUMBER})?(?:\.(?P<precision>{_NUMBER})?)?"
            rf"(?P<size>{self.size})?(?P<conversion>{conversions}))|%"
        )

    def type_of(self, conversion: str) -> str:
        return next(name for name, each in self.types.items() if re.fullmatch(each, conversion))


_C_SIZE = "hh|ll|[hlLqjzZt]"
_C_TYPES = {"integer": "[di]", "unsigned": "[uoxX]", "float": "[eEfFgGaA]", "character": "c"}
_C_TYPES |= {"string": "s", "pointer": "p", "count": "n", _NO_VALUE: "m"}
_C_TYPES |= {"l character": "C", "l string": "S", "macro": r"<PRI[diouxX]\w{1,8}>"}
_USUAL_TYPES = {"integer": "[di]", "unsigned": "[uoxX]", "float": "[eEfgG]"}
_USUAL_TYPES |= {"character": "c", "string": "s"}
_RUBY_NAME = r"<(?P<name>\w{1,80})>"
_RUBY_WHOLE = r"\{(?P<whole>[\w|.]{1,80})\}"
_RUBY_TYPES = {"integer": "[diuoxXbB]", "float": "[eEfgGaA]", "character": "c", ANY: "[sp]"}
_APPLE_VARIABLE = r"(?:(?P<place>\d\d?)\$)?#@\w{1,80}@"


def _c(name: str, types: dict[str, str]) -> Dialect:
    return Dialect(
        name, _POSITION, "[-+ #0'I]", _C_SIZE, types, mixes=False, has_gaps=False, has_sizes=True
    )


C = _c("C's printf", _C_TYPES)
OBJECTIVE_C = _c("Objective-C's printf", _C_TYPES | {"object": "@"})
APPLE = Dialect(
    "Apple's format strings",
    _POSITION,
    "[-+ #0']",
    _C_SIZE,
    {"integer": "[diDuUoOxXcC]", "float": "[eEfFgGaA]", "string": "[sS]", "object": "[@p]"},
    # The format of a variable's value is given in that variable's own texts.
    whole=rf"{_APPLE_VARIABLE}|(?P<whole>arg)\b",
)
JAVA = Dialect(
    "Java's Formatter",
    rf"{_POSITION}|(?P<previous><)",
    "[-+ #0,(]",
    "(?!)",
    {ANY: "[sSbBhH]", "character": "[cC]", "integer": "[doxX]", "float": "[eEfgGaA]"}
    | {"date": "[tT][HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc]", _NO_VALUE: "n"},
)
PYTHON = Dialect(
    "Python's % formatting",
    r"\((?P<name>[^()]{0,80})\)",
    "[-+ #0]",
    "[hlL]",
    {"integer": "[diuoxX]", "float": "[eEfFgG]", "character": "c", ANY: "[sra]"},
    mixes=False,
    takes_tuple=True,
)
PHP = Dialect(
    "PHP's sprintf",
    _POSITION,
    "[-+ 0]|'.",
    "l",
    {"integer": "[bduoxX]", "float": "[eEfFgG]", "character": "c", ANY: "s"},
)
JAVASCRIPT = Dialect(
    "JavaScript's sprintf",
    _POSITION,
    "[-+ 0I]",
    "(?!)",
    {"integer": "[bdoxX]", "float": "f", "character": "c", ANY: "s", "object": "j"},
    mixes=False,
)
RUBY = Dialect(
    "Ruby's format",
    f"{_POSITION}|{_RUBY_NAME}",
    "[-+ #0]",
    "(?!)",
    _RUBY_TYPES,
    whole=_RUBY_WHOLE,
    mixes=False,
    takes_tuple=True,
)
RAILS = Dialect(
    "Ruby's I18n",
    # A name is required, since I18n leaves all other percent signs alone.
    _RUBY_NAME,
    "[-+ #0]",
    "(?!)",
    _RUBY_TYPES,
    whole=_RUBY_WHOLE,
    shows_strays=True,
)
PERL = Dialect(
    "Perl's sprintf",
    _POSITION,
    "[-+ #0]",
    "ll|[hlLqV]",
    _USUAL_TYPES | {"unsigned": "[uoxXb]", "float": "[eEfFgG]", "pointer": "p"},
    has_sizes=True,
)
USUAL = Dialect("printf", _POSITION, "[-+ #0]", "[hl]", _USUAL_TYPES | {"quoted": "[qS]"})
"""awk, Tcl and the Lisps of editors."""
LUA = replace(USUAL, name="Lua's string.format", argument="(?!)", takes_tuple=True)
UNKNOWN = Dialect(
    "printf",
    rf"{_POSITION}|[(<](?P<name>[\w.]{{1,80}})[)>]|\[(?P<index>\d\d?)\]",
    # The flag " " is left out, since "100% sure" is far more common than "% d".
    "[-+#0',]",
    "(?:hh|ll|[hlLzjtq])(?=[diouxXf])",
    {ANY: "[sSvrqj@]", "integer": "[diuoxX]", "float": "[eEfFgG]", "other": "[A-Za-z]"},
    whole=f"{_APPLE_VARIABLE}|{_RUBY_WHOLE}",
)
"""For a file that does not say which program reads it."""

# A translation from a memory or a translator may have these although its source does not.
_PLAIN = re.compile(r"%[\d.]*l{0,2}[sdiuf@](?![A-Za-z])")
_ENCODED = re.compile(r"(?:://|\bwww\.|\bmailto:)\S{0,2000}?%[0-9A-F]{2}(?!\$)")
# These show that a message is a printf format. Drupal's %site and Qt's %n are not among them.
_SURE = re.compile(
    r"%%|%(?:[(<]|\d\d?\$|#@|@|\d*\.\d|0\d[dx])"
    r"|%[-+,]?\d{0,2}(?:ll|[lz])?(?:d(?![a-z]{3})|[sifuxv](?![a-z]{2}))"
)


@dataclass(frozen=True)
class Printf(MessageSyntax):
    dialect: Dialect

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.dialect.name

    def placeholders(self, text: str) -> list[Placeholder]:
        if "%" not in text:
            return []
        dialect, found, kinds = self.dialect, list[Placeholder](), set[bool]()
        following = map(str, itertools.count(1))
        for sign in dialect.pattern.finditer(text):
            if sign[0] == "%%" or (dialect.shows_strays and not _argument(sign)):
                continue
            if sign[0] == "%":
                context = text[max(0, sign.start() - 4) : sign.end() + 4].strip()
                raise Unloadable(f'the % in "{context}" begins no placeholder; write %%')
            if (type := self._type(sign)) == _NO_VALUE:
                continue
            for number in filter(None, (sign["width"], sign["precision"])):
                if number[0] == "*":
                    argument = number[1:-1] or next(following)
                    found.append(Placeholder(*sign.span(), argument, "integer"))
            own = _argument(sign)
            if sign.groupdict().get("previous") and found:
                own = found[-1].argument
            if own == "0":
                raise Unloadable(f"{sign[0]} has the position 0; count from 1")
            kinds.add(bool(own))
            found.append(Placeholder(*sign.span(), own or next(following), type))
        if len(kinds) > 1 and not dialect.mixes:
            raise Unloadable("only some placeholders have a position or a name; give all or none")
        if not dialect.has_gaps:
            _check_no_gaps(found)
        return found

    def _type(self, sign: re.Match[str]) -> str:
        if not (conversion := sign["conversion"]):
            return ANY
        type, size = self.dialect.type_of(conversion), sign["size"]
        if type == "macro":
            return conversion.replace("PRIi", "PRId")
        if not (size and self.dialect.has_sizes) or (type, size) == ("float", "l"):
            return type
        return f"{_SIZES.get(size, size)} {type}"

    def fits(self, used: str, due: str) -> bool:
        return super().fits(used, due) or (due == ANY and self.dialect is APPLE)

    def compare(self, source: str, text: str) -> None:
        super().compare(source, text)
        for start, end, *_ in self.placeholders(text):
            # In "%(name) has", the space and two letters of the next word complete the directive.
            if (
                " " in (spelt := text[start:end])
                and spelt not in source
                and text[end : end + 1].isalpha()
            ):
                raise Unloadable(
                    f'"{spelt}" is read as one placeholder; add its letter, or write %%'
                )
        if self.dialect.takes_tuple:
            used = {each.argument for each in self.placeholders(text)}
            for start, end, argument, _ in self.placeholders(source):
                if argument.isdigit() and argument not in used:
                    raise Unloadable(f"the translation lacks {source[start:end]}")

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        text, pattern = translation.text, self.dialect.pattern
        if "%" not in text or (self.dialect.shows_strays and has_stray_percent(source, True)):
            return
        due, there = (Counter(sign[0] for sign in pattern.finditer(t)) for t in (source, text))
        at = 0
        while sign := pattern.search(text, at):
            spelt, at = sign[0], sign.end()
            if spelt == "%%":
                # In Turkish the sign comes first, so %%d may be a lone sign and the source's %d.
                hidden = pattern.match(text, sign.start() + 1)
                is_lone = bool(hidden and there[hidden[0]] < due[hidden[0]] and hidden[0] != "%%")
            elif spelt == "%":
                is_lone = True
            elif _follows_digit(sign):  # As in the German "5%ige".
                is_lone = there[spelt] > due[spelt]
            else:
                is_named = _argument(sign) or not sign["conversion"]
                is_lone = not (due[spelt] or is_named or _PLAIN.match(text, sign.start()))
            if is_lone:
                at = sign.start() + 1
                yield sign.start(), at, "%%"


_SIZES = {"q": "ll", "L": "ll", "Z": "z"}


def _argument(sign: re.Match[str]) -> str:
    """The position or the name that a directive gives."""
    groups = sign.groupdict()
    given = (groups.get(name) for name in ("position", "name", "index", "place", "whole"))
    own = next(filter(None, given), "")
    return str(int(own)) if own.isdecimal() else own


def _check_no_gaps(found: list[Placeholder]) -> None:
    used = {int(each.argument) for each in found}
    if lacking := set(range(1, max(used, default=0))) - used:
        raise Unloadable(f"it uses argument {max(used)} and lacks argument {min(lacking)}")


def _follows_digit(sign: re.Match[str]) -> bool:
    return sign.string[sign.start() - 1 : sign.start()].isdigit() and not _argument(sign)


def is_format(text: str, is_usual: bool = False) -> bool:
    """Whether the text shows that printf fills it in. Where that `is_usual`, any directive does."""
    if "%" not in text or has_stray_percent(text):
        return False
    text = re.sub(r"%%\w+%%", "", text)  # Some templates spell a placeholder so.
    signs = UNKNOWN.pattern.finditer(text)
    return is_usual or any(_SURE.match(text, sign.start()) for sign in signs)


def has_stray_percent(text: str, is_ruby: bool = False) -> bool:
    """Whether the text has a bare percent sign, on which printf would fail."""
    for sign in UNKNOWN.pattern.finditer(text):
        # Polyglot and vue-i18n have Ruby's %{name} too, but they show %% as two signs.
        if sign[0] == "%" or (sign["whole"] and not is_ruby):
            return True
        is_in_word = re.match("[A-Za-z]", text[sign.end() : sign.end() + 1])
        if _follows_digit(sign) and is_in_word and sign[0] != "%%":  # As in "20%off".
            return True
    return bool(_ENCODED.search(text.replace("%%", "")))
