"""Finds where a line may break in Chinese, Japanese and Thai, which have no spaces to show it."""

import itertools
import re
from collections.abc import Callable
from functools import cache

import budoux

_KANA, _THAI = re.compile("[\u3040-\u30fa]"), re.compile("[\u0e00-\u0e7f]")


def phrase_ends(text: str) -> set[int]:
    """The offsets at which a word ends, or in Japanese a word with its particles."""
    return set(itertools.accumulate(map(len, _parser(_loader_for(text)).parse(text))))


def _loader_for(text: str) -> Callable[[], budoux.Parser]:
    if _KANA.search(text):
        return budoux.load_default_japanese_parser
    if _THAI.search(text):
        return budoux.load_default_thai_parser
    # Big5 has only the traditional characters, and GB 2312 only the simplified ones.
    if len(text.encode("big5", "ignore")) > len(text.encode("gb2312", "ignore")):
        return budoux.load_default_traditional_chinese_parser
    return budoux.load_default_simplified_chinese_parser


@cache
def _parser(load: Callable[[], budoux.Parser]) -> budoux.Parser:
    return load()
