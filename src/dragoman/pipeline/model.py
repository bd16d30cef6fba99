"""A loaded model, set to one direction."""

import copy
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

from dragoman.backends import Compute
from dragoman.checkpoint.config import Route
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError, ModelError
from dragoman.options import SearchOptions
from dragoman.search.beam import Hypothesis
from dragoman.text.languages import by_script, primary, same
from dragoman.text.tokenizer import Vocabulary

AT_LIMIT = "the output reached the length limit, and may be incomplete"
_UNWRITTEN = "the model cannot write a character here, which is left out"


class Codec:
    """Turns text into a model's ids and back."""

    def __init__(self, folder: ModelFolder, source: str | None, target: str | None) -> None:
        """The language codes are normalised. None leaves the choice to the model."""
        self.folder = folder
        self.config = folder.config
        self.tokenizer = folder.tokenizer()
        self._carried: dict[str, bool] = {}
        self._turn(source, target)

    def turned(self, source: str, target: str) -> Self:
        """The same model, set to another direction."""
        other = copy.copy(self)
        other._turn(source, target)
        return other

    def _turn(self, source: str | None, target: str | None) -> None:
        self.route = choose_route(self.folder, source, target)
        self.source = source or self.route.source
        self.target = target or self.route.target
        self.tag_ids = self._piece(self.tokenizer.source, self.route.tag)
        self.forced_ids = self._piece(self.tokenizer.target, self.route.forced)

    def _piece(self, vocabulary: Vocabulary, piece: str) -> list[int]:
        if piece and piece not in vocabulary.ids:
            path = self.folder.path
            raise ModelError(f"{path} is corrupt: it has no piece {piece}; import it again")
        return [vocabulary.ids[piece]] if piece else []

    def source_ids(self, text: str, prefix: str | None = None) -> list[int]:
        """`prefix` is that of another task than the route's."""
        vocabulary, prefix = self.tokenizer.source, self.route.prefix if prefix is None else prefix
        return [*self.tag_ids, *vocabulary.encode(prefix + text), vocabulary.end_id]

    def target_ids(self, text: str) -> list[int]:
        vocabulary = self.tokenizer.target
        return [*self.forced_ids, *vocabulary.encode(text), vocabulary.end_id]

    def within_positions(self, options: SearchOptions, source_length: int) -> SearchOptions:
        """With a length limit that the model has positions for."""
        longest = self.config.spec.longest
        fits = not longest or options.length_limit(source_length) <= longest
        return options if fits else replace(options, max_length=longest)

    def target_text(self, ids: Sequence[int], unknown: str = "") -> str:
        # A model that spells bytes could write a line break, which would shift all later lines.
        return " ".join(self.tokenizer.target.decode(ids, unknown).splitlines()).strip()

    def warnings(self, hypothesis: Hypothesis, start: int) -> tuple[str, ...]:
        """Of the model's raw output, which begins at the token `start`."""
        unknown = self.tokenizer.target.unknown_id in hypothesis.tokens[start:]
        return (AT_LIMIT,) * (not hypothesis.ended) + (_UNWRITTEN,) * unknown

    def in_context(
        self, text: str, earlier: Iterable[tuple[str, str]]
    ) -> tuple[list[int], list[int]]:
        """The source's ids with earlier sentences first, and the ids that begin the output.

        The oldest are left out until the source fits the window.
        """
        pairs = list(earlier)
        while True:
            source = self.source_ids(" ".join([*(pair[0] for pair in pairs), text]))
            if not pairs or len(source) <= self.config.window:
                return source, self.target_ids(" ".join(pair[1] for pair in pairs))[:-1]
            del pairs[0]

    def carries(self, character: str) -> bool:
        """Whether the model can read a character, and copy it unless it is a letter."""
        if character not in self._carried:
            source, target = self.tokenizer
            kind = unicodedata.category(character)
            copied = kind[0] in "SN" or kind == "Cf"
            self._carried[character] = character.isspace() or (
                source.spells(character)
                and (not copied or target.decode(target.encode(character)).strip() == character)
            )
        return self._carried[character]


class Model(Codec):
    def __init__(
        self, folder: ModelFolder, source: str | None, target: str | None, compute: Compute
    ) -> None:
        super().__init__(folder, source, target)
        self.backend = compute.open(folder, folder.never_ids(self.tokenizer))


def choose_route(folder: ModelFolder, source: str | None, target: str | None) -> Route:
    routes = folder.config.routes
    name = folder.config.origin.name or folder.path
    if tags := folder.config.languages:
        source, target = (
            _language(tags, source or "en", name),
            _language(tags, target or "de", name),
        )
        return Route(source, target, tag=tags[source], forced=tags[target])

    def fits(offered: str | None, asked: str | None) -> bool:
        return offered is None or asked is None or primary(offered) == primary(asked)

    def preference(route: Route) -> tuple[bool, ...]:
        wanted = target or "de"
        return (
            route.source == (source or "en"),
            route.target == by_script(wanted),
            route.target == primary(wanted),
            route.target == "zh-hans",
        )

    fitting = [r for r in routes if fits(r.source, source) and fits(r.target, target)]
    offered = ", ".join(map(str, routes[:12])) + (" and more" if len(routes) > 12 else "")
    if not fitting:
        raise InputError(
            f"{name} does not translate {Route(source, target)}; "
            f"choose from {offered}, or another model"
        )
    best = max(fitting, key=preference)
    if target is None and len(fitting) > 1 and best.target != "de":
        raise InputError(f"{name} translates {offered}; choose one with --to")
    return best


def _language(codes: Iterable[str], asked: str, name: object) -> str:
    """The model's code for a language: with the script that is asked for, or else its first."""
    fitting = [code for code in codes if same(code, asked)]
    if not fitting:
        raise InputError(
            f"{name} does not know {asked}; `dragoman models list --json` has its codes"
        )
    return by_script(asked) if by_script(asked) in fitting else fitting[0]
