"""Byte-pair encoding as decoder-only models use it, with the `tokenizers` library's results.

A text is cut at added tokens, normalised, and cut into words. Each word starts as single symbols,
and neighbours are merged in the order of a learnt list. There are two kinds of symbol. Byte-level
BPE writes each byte as a printable character. SentencePiece's BPE uses the characters themselves,
with ▁ for a space, and pieces like <0xE2> for the bytes of a character that it lacks.
"""

import heapq
import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

import msgspec

from dragoman.text.pretokenizer import AddedTokenFinder, WordSplitter

SPACE = "▁"
WHITE_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
"""Unicode's list, which is four characters shorter than Python's."""

_CACHED_WORDS = 1 << 15
_CACHED_LENGTH = 48
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_SYMBOL_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + i) for i, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}
_BYTE_OF_SYMBOL = {symbol: byte for byte, symbol in _SYMBOL_OF_BYTE.items()}
_FALLBACK_BYTES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}

PrefixSpace = Literal["never", "first", "always", "dummy"]


class AddedToken(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A piece that is spelt as plain text, and is not made by merging."""

    id: int
    control: bool = False
    """A control token is never found in a text. Only a chat format can write it."""
    normalized: bool = False
    """Whether it is looked for after the text is normalised."""
    lstrip: bool = False
    rstrip: bool = False
    """Whether it swallows the white space before it, and after it."""


class BpeData(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pieces: list[str]
    """By id. An id that is not in use has an empty one."""
    merges: list[str]
    """In order of priority. Each is two pieces with a space between them."""
    added: list[AddedToken]
    byte_level: bool
    splits: list[str] = []
    """The patterns that cut a text into words."""
    nfc: bool = False
    ignore_merges: bool = False
    """Whether a word that is a piece is taken whole, whatever the merges would make of it."""
    prefix_space: PrefixSpace = "never"
    """Which runs of text between added tokens get a ▁ in front: only the prompt's `first`, or
    `always` each one, unless it has one; a `dummy` is put before each one even then."""

    def __post_init__(self) -> None:
        for token in self.added:
            if not self.has(token.id):
                raise ValueError(f"the added token {token.id} has no piece")
        if len({token.id for token in self.added}) < len(self.added):
            raise ValueError("two added tokens have the same id")
        if self.byte_level and self.prefix_space != "never":
            raise ValueError("byte-level BPE has no prefix space")
        WordSplitter(self.splits)

    def has(self, id: int) -> bool:
        return 0 <= id < len(self.pieces) and bool(self.pieces[id])


class Bpe:
    """Threads may share one. Only its cache changes, and each change is one step of a dict."""

    def __init__(self, data: BpeData) -> None:
        self._data = data
        self.added = {token.id: token for token in data.added}
        # Every id of a text comes from the three tables below, and none has a control token.
        pieces = data.pieces.copy()
        for token in data.added:
            if token.control:
                pieces[token.id] = ""
        self._ids = dict(zip(pieces, range(len(pieces)), strict=True))
        self._ids.pop("", None)
        ordinary = [token for token in data.added if not token.control]
        self._raw = _AddedTokens({pieces[t.id]: t for t in ordinary if not t.normalized})
        self._normalized = _AddedTokens(
            {self._normalize(pieces[t.id], True): t for t in ordinary if t.normalized}
        )
        self._ranks = dict(zip(data.merges, range(len(data.merges)), strict=True))
        self._splitter = WordSplitter(data.splits)
        self._seam = None if data.byte_level or data.ignore_merges else _seam(pieces)
        self._cache: dict[str, list[int]] = {}

    def encode(self, text: str, place: Literal["first", "later", "within"]) -> list[int]:
        """The text is a prompt's `first`, or follows a control token, or is `within` a longer one.

        That matters only to the prefix space. As in `tokenizers`, a byte that the vocabulary lacks
        is left out.
        """
        ids = []
        scheme = "never" if place == "within" else self._data.prefix_space
        for i, run in enumerate(self._runs(text, scheme == "dummy")):
            if isinstance(run, int):
                ids.append(run)
                continue
            spaced = scheme == "always" or (scheme == place == "first" and i == 0)
            words = self._splitter.split(SPACE + run if spaced and run[0] != SPACE else run)
            if self._seam:
                words = [part for word in words for part in self._seam.split(word)]
            for word in words:
                ids += self._cache.get(word) or self._encode_word(word)
        return ids

    def piece(self, id: int) -> bytes:
        if not self._data.has(id):
            return b""
        piece, added = self._data.pieces[id], self.added.get(id)
        if added and (added.control or self._data.byte_level):
            return piece.encode()
        if not self._data.byte_level:
            return _FALLBACK_BYTES.get(piece) or piece.replace(SPACE, " ").encode()
        try:
            return bytes([_BYTE_OF_SYMBOL[symbol] for symbol in piece])
        except KeyError:
            return piece.encode()

    def _runs(self, text: str, dummy: bool) -> Iterator[str | int]:
        """The ids of ordinary added tokens, and the normalised text between them."""
        for run in self._raw.split(text):
            if isinstance(run, int):
                yield run
            else:
                yield from self._normalized.split(self._normalize(run, dummy))

    def _normalize(self, text: str, dummy: bool) -> str:
        if self._data.nfc:
            text = unicodedata.normalize("NFC", text)
        if self._data.byte_level:
            return text
        prefix = SPACE if dummy and self._data.prefix_space == "dummy" else ""
        return prefix + text.replace(" ", SPACE)

    def _encode_word(self, word: str) -> list[int]:
        known = self._ids
        spelt = _utf8(word).translate(_SYMBOL_OF_BYTE) if self._data.byte_level else word
        if self._data.ignore_merges and spelt in known:
            ids = [known[spelt]]
        else:
            symbols = []
            for symbol in spelt:
                if symbol in known:
                    symbols.append(symbol)
                elif not self._data.byte_level:
                    fallback = (f"<0x{ord(byte):02X}>" for byte in _utf8(symbol))
                    symbols += [piece for piece in fallback if piece in known]
            ids = [known[symbol] for symbol in self._merge(symbols) if symbol]
        if len(word) <= _CACHED_LENGTH:
            if len(self._cache) >= _CACHED_WORDS:
                self._cache.clear()
            self._cache[word] = ids
        return ids

    def _merge(self, symbols: list[str]) -> list[str]:
        """Merges in place, and leaves an empty string where a symbol was absorbed.

        A linked list and a heap of pairs keep the time near linear in the length of the word.
        """
        rank_of, end = self._ranks.get, len(symbols)
        before, after = list(range(-1, end)), list(range(1, end + 1))
        pairs = [
            (rank, i)
            for i in range(end - 1)
            if (rank := rank_of(f"{symbols[i]} {symbols[i + 1]}")) is not None
        ]
        heapq.heapify(pairs)
        while pairs:
            rank, i = heapq.heappop(pairs)
            left, j = symbols[i], after[i]
            if not left or j == end or rank_of(f"{left} {symbols[j]}") != rank:
                continue  # An earlier merge took one of the two.
            if (merged := left + symbols[j]) not in self._ids:
                continue  # It would spell a control token.
            symbols[i], symbols[j] = merged, ""
            after[i] = after[j]
            before[after[i]] = i
            for a, b in ((before[i], i), (i, after[i])):
                if a >= 0 and b < end:
                    rank = rank_of(f"{symbols[a]} {symbols[b]}")
                    if rank is not None:
                        heapq.heappush(pairs, (rank, a))
        return symbols


class _AddedTokens:
    def __init__(self, tokens: dict[str, AddedToken]) -> None:
        self._tokens = tokens
        self._finder = AddedTokenFinder(tokens)

    def split(self, text: str) -> list[str | int]:
        parts = self._finder.split(text)
        return strip_around([self._tokens[p] if i % 2 else p for i, p in enumerate(parts)])


def strip_around(parts: list[str | AddedToken]) -> list[str | int]:
    """Gives each token's id, and the texts less the white space that a token swallows."""
    stripped: list[str | int] = []
    for i, part in enumerate(parts):
        if isinstance(part, AddedToken):
            stripped.append(part.id)
            continue
        if i and isinstance(before := parts[i - 1], AddedToken) and before.rstrip:
            part = part.lstrip(WHITE_SPACE)
        if i + 1 < len(parts) and isinstance(after := parts[i + 1], AddedToken) and after.lstrip:
            part = part.rstrip(WHITE_SPACE)
        if part:
            stripped.append(part)
    return stripped


def _seam(pieces: list[str]) -> re.Pattern[str]:
    """Matches before a ▁ that no piece joins to the character before it.

    SentencePiece's BPE takes a whole text as one word. Cutting it where no merge can cross changes
    no id, and gives words that are short enough to cache.
    """
    joining = [piece for piece in pieces if piece.rfind(SPACE) > 0]
    joined = {piece[i - 1] for piece in joining for i in range(1, len(piece)) if piece[i] == SPACE}
    return re.compile(f"(?<=[^{re.escape(''.join(joined | {SPACE}))}])(?={SPACE})")


def _utf8(text: str) -> str:
    """A character for each byte. Half of a surrogate pair is no reason to fail."""
    return text.encode(errors="surrogatepass").decode("latin-1")
