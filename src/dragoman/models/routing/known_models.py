"""The models to try for a pair of languages, when the user names none."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from dragoman.checkpoint.config import is_non_commercial
from dragoman.models.routing.preference import FIREFOX
from dragoman.models.routing.router import prompts_named
from dragoman.text.languages import language, primary, script

_OPUS = "Helsinki-NLP/"


@dataclass(frozen=True)
class Entry:
    name: str
    sources: str
    """Language codes with spaces between them. `targets` has the same form."""
    targets: str
    licence: str
    parameters: int | None = None

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(one, other) for one in self.sources.split() for other in self.targets.split()]


@dataclass(frozen=True)
class LargeEntry:
    """A decoder-only model. Its languages are those of its family's prompts."""

    name: str
    licence: str
    parameters: int
    centres: tuple[str, ...] = ()
    """If there are any, it was trained only on pairs that have one of these languages."""

    @property
    def languages(self) -> frozenset[str]:
        return _languages_of(self.name)

    @property
    def download_bytes(self) -> int:
        return 2 * self.parameters

    def has(self, source: str, target: str) -> bool:
        pair = {language(source), language(target)}
        is_central = not self.centres or not pair.isdisjoint(self.centres)
        return is_central and pair <= self.languages and self._writes_script(target)

    def _writes_script(self, target: str) -> bool:
        """A model can be asked for an unusual script only if its prompts have a name for that."""
        plain, wanted = language(target), script(target)
        return wanted == script(plain) or f"{plain}-{wanted}" in prompts_named(self.name).names


@dataclass(frozen=True)
class _File:
    models: list[Entry]
    large: list[LargeEntry]
    unconfirmed: dict[str, str]
    weak: dict[str, dict[str, float]]


def entries(source: str, target: str) -> list[Entry]:
    """The hub's models that are known to serve a pair, best first, whatever their licence."""
    pair = (language(source), language(target))
    return [entry for entry in _file().models if pair in entry.pairs]


def best_entries() -> dict[tuple[str, str], Entry]:
    """The best known model for each pair. It is non-commercial only if the pair has no other."""
    pairs = sorted({pair for entry in _file().models for pair in entry.pairs})
    return {pair: min(entries(*pair), key=lambda e: is_non_commercial(e.licence)) for pair in pairs}


def large_entries() -> list[LargeEntry]:
    """The models for `--quality best`, best first."""
    return _file().large


def candidates(source: str, target: str) -> list[str]:
    """The hub's names to try, best first. Known non-commercial and weak ones are left out."""
    names = [
        entry.name for entry in entries(source, target) if not is_non_commercial(entry.licence)
    ]
    # Over a thousand models follow this pattern, far more than the file lists.
    usual = f"{_OPUS}opus-mt-{primary(source)}-{primary(target)}"
    unconfirmed = _file().unconfirmed.get(f"{language(source)}-{language(target)}")
    ranked = sorted([*names, usual], key=lambda name: not name.startswith(_OPUS))
    weak = weak_models(source, target)
    return [name for name in dict.fromkeys([unconfirmed, *ranked]) if name and name not in weak]


def weak_models(source: str, target: str) -> dict[str, float]:
    """The published BLEU of each model that is too poor at a pair to be chosen unasked."""
    return _file().weak.get(f"{language(source)}-{language(target)}", {})


def rank(name: str) -> int:
    """A model's place in the list, which has better models first. Unlisted models come last."""
    names = [entry.name for entry in _file().models]
    return names.index(name) if name in names else len(names)


def firefox_name(source: str, target: str) -> str:
    return f"{FIREFOX}:{_firefox_code(source)}-{_firefox_code(target)}"


def _firefox_code(code: str) -> str:
    """Mozilla's index names a script only where it is not the usual one, as in zh_hant."""
    plain = language(code)
    return plain if script(code) == script(plain) else f"{plain}_{script(code)}"


@cache
def _languages_of(name: str) -> frozenset[str]:
    return frozenset(prompts_named(name).listed)


@cache
def _file() -> _File:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_File)
