"""What the rules know of one language: its file in `languages/`, and what CLDR adds.

Each part is built when it is first needed, since most sentences need few of them.
"""

import re
import tomllib
from decimal import Decimal
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from dragoman.checks.phrases import Phrases, fold
from dragoman.text import languages

if TYPE_CHECKING:
    from babel import Locale

T = TypeVar("T")
Role = Literal["cardinal", "scale", "joiner"]

_FOLDER = Path(__file__).with_name("languages")
_SIGNS = {
    "dollar": "$ usd aud cad nzd hkd sgd",
    "euro": "€ eur",
    "pound": "£ gbp",
    "yen": "¥ jpy",
    "yuan": "¥ cny rmb",
    "rupee": "₹ inr",
    "rouble": "₽ rub",
    "won": "₩ krw",
    "franc": "chf",
}


class Language:
    def __init__(self, code: str | None) -> None:
        self.code = code
        self.key = languages.language(code) if code else ""
        path = _FOLDER / f"{self.key}.toml"
        self.has_data = self.key.isalpha() and path.is_file()
        self._data: dict[str, Any] = tomllib.loads(path.read_text("utf-8")) if self.has_data else {}
        self.spaced: bool = self._data.get("spaced", True)
        self.length: float | None = self._data.get("length")
        """The length of its texts relative to English, as `facts.length` measures it."""
        self.script: str | None = None if "-latn" in (code or "") else self._data.get("script")
        self.percent_first: bool = self._data.get("percent_first", False)
        self.compounds: bool = self._table("numbers").get("compounds", False)
        """Whether it joins number words without spaces."""
        self.units_first: bool = self._table("numbers").get("units_first", False)
        """Whether it says five-and-twenty."""
        self.twelve_hours: bool = self._table("times").get("twelve_hours", False)
        """Whether a bare 3:00 may well mean the afternoon."""
        self.negates_plainly: bool = self._table("negation").get("plain", True)
        """False if it often says with a negation what other languages say without one."""
        self.unit_words: dict[str, str] = self._table("units")
        """The words for units that CLDR lacks."""

    def phrases(self, lists: list[tuple[T, str]], compounds: bool = False) -> Phrases[T]:
        return Phrases(lists, self.spaced, fold(self._data.get("clitics", "")).split(), compounds)

    @cached_property
    def locale(self) -> "Locale | None":
        """Babel's locale, if it has one. Its data takes milliseconds to load."""
        from babel import Locale, UnknownLocaleError

        for code in (self.code, self.key) if self.code else ():
            try:
                return Locale.parse(code, sep="-")
            except (UnknownLocaleError, ValueError):
                continue
        return None

    @cached_property
    def separators(self) -> tuple[str, str]:
        """The decimal signs and the signs that group thousands, with the usual one first."""
        numbers = self._table("numbers")
        if (not numbers or self.code != self.key) and self.locale:
            symbols = self.locale.number_symbols["latn"]
            return fold(symbols["decimal"]), fold(symbols["group"])
        return numbers.get("decimal", ".,"), numbers.get("group", ",.")

    @cached_property
    def function_words(self) -> frozenset[str]:
        return frozenset(fold(self._data.get("function_words", "")).split())

    @cached_property
    def number_words(self) -> Phrases[tuple[Role, Decimal]]:
        """The words that numbers are built of."""
        table = self._table("numbers")
        lists: list[tuple[tuple[Role, Decimal], str]] = []
        for name, first, step in (("cardinals", 0, 1), ("tens", 20, 10), ("hundreds", 200, 100)):
            for at, words in enumerate(table.get(name, ())):
                lists.append((("cardinal", Decimal(first + at * step)), words))
        lists += [(("scale", Decimal(n)), words) for n, words in table.get("scales", {}).items()]
        exceptions = "".join(f" !{word}" for word in table.get("lookalikes", "").split())
        lists.append((("joiner", Decimal(0)), table.get("joiners", "") + exceptions))
        return self.phrases(lists, self.compounds)

    @cached_property
    def words_for_one(self) -> frozenset[str]:
        """How a singular may spell its number, as in "one file" and "a single file"."""
        table = self._table("numbers")
        words = [*table.get("cardinals", ())[1:2], table.get("singular", "")]
        return frozenset(" ".join(words).split())

    @cached_property
    def implied_numbers(self) -> Phrases[Decimal]:
        """Words that another language may put in digits: third, decade, noon, March."""
        table = self._table("numbers")
        lists = [(Decimal(n), words) for n, words in table.get("implied", {}).items()]
        for words in (table.get("ordinals", ()), self._table("dates").get("months", ())):
            lists += [(Decimal(n), entries) for n, entries in enumerate(words, 1)]
        return self.phrases(lists)

    @cached_property
    def minus(self) -> Phrases[str]:
        return self.phrases([("minus", self._table("numbers").get("minus", ""))])

    @cached_property
    def calendar(self) -> Phrases[tuple[str, int]]:
        """Months and weekdays, each counted from 1."""
        dates = self._table("dates").items()
        return self.phrases(
            [((kind, n), words) for kind, names in dates for n, words in enumerate(names, 1)]
        )

    @cached_property
    def clock_words(self) -> Phrases[str]:
        """What follows an hour (`clock`), and what follows its `minutes`."""
        times = self._table("times")
        return self.phrases([(kind, times.get(kind, "")) for kind in ("clock", "minutes")])

    @cached_property
    def day_periods(self) -> Phrases[str]:
        times = self._table("times")
        return self.phrases([(kind, times.get(kind, "")) for kind in ("am", "pm", "night")])

    @cached_property
    def currencies(self) -> Phrases[str]:
        return self.phrases([*_SIGNS.items(), *self._table("currencies").items()])

    @cached_property
    def negations(self) -> Phrases[str]:
        """Negation `words`, words for `without`, words that only go with a negation (`concord`),
        and `idioms` that hold one and deny little or nothing."""
        table, kinds = self._table("negation"), ("words", "without", "concord", "idioms")
        return Phrases([(kind, table.get(kind, "")) for kind in kinds], self.spaced)

    @cached_property
    def only(self) -> Phrases[str]:
        """The second word of "not only"."""
        return self.phrases([("only", self._table("negation").get("only", ""))])

    @cached_property
    def negation_pattern(self) -> re.Pattern[str] | None:
        pattern = self._table("negation").get("pattern")
        return re.compile(fold(pattern)) if pattern else None

    @cached_property
    def implicit_negatives(self) -> Phrases[str]:
        """Words such as "unable" and "lack", which can stand for a negation."""
        return self.phrases([("implicit", self._table("negation").get("implicit", ""))])

    @cached_property
    def limiting_words(self) -> Phrases[str]:
        """Words such as "only" and "until", which a translator may put with a negation."""
        return self.phrases([("limiting", self._table("negation").get("limiting", ""))])

    def _table(self, name: str) -> dict[str, Any]:
        table: dict[str, Any] = self._data.get(name, {})
        return table


@lru_cache(256)  # A server's clients choose the codes, so the cache needs a bound.
def language_for(code: str | None) -> Language:
    return Language(code)
