"""A loaded model, set to one direction."""

import unicodedata
from collections.abc import Iterable, Sequence

from dragoman.backends import Compute
from dragoman.checkpoint.config import Route
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError, ModelError
from dragoman.text.languages import primary


class Codec:
    """Turns text into a model's ids and back."""

    def __init__(self, folder: ModelFolder, source: str | None, target: str | None) -> None:
        """The language codes are normalised. None leaves the choice to the model."""
        self.folder = folder
        self.config = folder.config
        self.route = choose_route(folder, source, target)
        self.source = source or self.route.source
        self.target = target or self.route.target
        self.tokenizer = folder.tokenizer()
        tag, ids = self.route.tag, self.tokenizer.source.ids
        if tag and tag not in ids:
            raise ModelError(f"{folder.path} is corrupt: it has no piece {tag}; import it again")
        self._carried: dict[str, bool] = {}
        self._tag = [ids[tag]] if tag else []

    def source_ids(self, text: str) -> list[int]:
        vocabulary = self.tokenizer.source
        return [*self._tag, *vocabulary.encode(self.route.prefix + text), vocabulary.end_id]

    def target_ids(self, text: str) -> list[int]:
        return [*self.tokenizer.target.encode(text), self.tokenizer.target.end_id]

    def target_text(self, ids: Sequence[int], unknown: str = "") -> str:
        # A model that spells bytes could write a line break, which would shift all later lines.
        return " ".join(self.tokenizer.target.decode(ids, unknown).splitlines()).strip()

    def in_context(
        self, text: str, earlier: Iterable[tuple[str, str]]
    ) -> tuple[list[int], list[int]]:
        """The source's ids with earlier sentences before it, and the ids of their translations.

        The oldest are left out until the source fits the window.
        """
        pairs = list(earlier)
        while True:
            source = self.source_ids(" ".join([*(pair[0] for pair in pairs), text]))
            if not pairs or len(source) <= self.config.window:
                return source, self.tokenizer.target.encode(" ".join(pair[1] for pair in pairs))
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
        never = self.tokenizer.target.without_piece(self.config.spec.vocab_size)
        self.backend = compute.open(folder, [*self.config.tokenizer.never_ids, *never])


def choose_route(folder: ModelFolder, source: str | None, target: str | None) -> Route:
    routes = folder.config.routes
    name = folder.config.origin.name or folder.path

    def fits(offered: str | None, asked: str | None) -> bool:
        return offered is None or asked is None or primary(offered) == primary(asked)

    def preference(route: Route) -> tuple[bool, ...]:
        wanted = target or "de"
        return (
            route.source == (source or "en"),
            route.target == wanted,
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
