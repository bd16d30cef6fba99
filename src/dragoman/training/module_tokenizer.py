"""The tokenizer that `load_module` gives with an encoder-decoder."""

from collections.abc import Iterable

from dragoman.checkpoint.folder import Leg, ModelFolder
from dragoman.models.routing.choosing import only_leg
from dragoman.models.routing.router import Router
from dragoman.pipeline.model import Model
from dragoman.text.languages import normalise


class ModuleTokenizer:
    def __init__(self, folder: ModelFolder, source: str | None, target: str | None) -> None:
        source, target = (code and normalise(code) for code in (source, target))
        leg = Leg(folder, folder.config.routes[0], source, target)
        if folder.config.task != "encode":
            leg = only_leg(Router([folder]).route(source, target))
        self._model = Model(leg)
        self.start_id = folder.config.tokenizer.start_id
        self.end_id = folder.config.tokenizer.end_id
        self.source_pieces = self._model.tokenizer.source.pieces
        self.target_pieces = self._model.tokenizer.target.pieces

    def encode(self, text: str) -> list[int]:
        """A source's ids, with the model's prefix or tag, and the end token."""
        return self._model.source_ids(text)

    def encode_target(self, text: str) -> list[int]:
        """The ids that the decoder is to write, with the end token. It reads `start_id` first."""
        return self._model.target_ids(text)

    def decode(self, ids: Iterable[int]) -> str:
        """A target's text. The start token and the end token are left out."""
        skipped = (self.start_id, *self._model.forced_ids)
        return self._model.target_text([i for i in map(int, ids) if i not in skipped])
