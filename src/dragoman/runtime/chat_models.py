"""The models that follow instructions, as one executor holds them: endpoints and local ones."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from dragoman.backends.compute import Compute
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.models.routing.endpoint import Endpoint
from dragoman.pipeline.instructed.chat import Question, Reply
from dragoman.pipeline.instructed.segments import Segmenter
from dragoman.runtime.instructed import Ask, InstructedStep, translator_of
from dragoman.runtime.plan import Plan
from dragoman.runtime.usage import Usage

if TYPE_CHECKING:
    from dragoman.runtime.decoders import Decoder
    from dragoman.runtime.endpoint.client import Asker, Client

_REQUESTS_AT_ONCE = 8
_FEW = 2
_PROMPT_TOKENS = 512  # About what a prompt has besides its text.


class ChatModels:
    """It stays loaded for as long as the executor does. Each kind is imported at its first use."""

    def __init__(self, compute: Compute, usage: Usage, keeps_answers: bool) -> None:
        self._compute, self._usage, self._keeps_answers = compute, usage, keeps_answers
        self._clients: dict[tuple[Endpoint, int], Client] = {}
        self.decoders: dict[object, Decoder] = {}
        self._lock = threading.Lock()

    def decoder(self, folder: DecoderFolder) -> "Decoder":
        from dragoman.runtime.decoders import Decoder

        with self._lock:
            if folder.path not in self.decoders:
                self.decoders[folder.path] = Decoder(folder, self._compute)
            return self.decoders[folder.path]

    def step(
        self,
        plan: Plan,
        urgency: int,
        cancelled: threading.Event | None,
        draft: Callable[[str, Plan], str],
    ) -> InstructedStep:
        """`draft` translates a text with a plan's model, for speculation."""
        (source, _, _, chat), [settings] = plan.route, plan.settings
        assert source and chat
        if isinstance(chat, Endpoint):
            at_once, segmenter = plan.batch_size or _REQUESTS_AT_ONCE, Segmenter(source, settings)
            asker = self._asker(chat, plan, at_once)
            ask: Ask = asker.ask
            finish: Callable[[], None] = asker.finish
        else:
            from dragoman.runtime.decoders import BATCH_SIZE

            model, at_once = self.decoder(chat), plan.batch_size or BATCH_SIZE
            # A retry holds the text twice, and two answers.
            longest = max(model.window - _PROMPT_TOKENS, model.window // 2) // 5
            segmenter = Segmenter(
                source, settings, longest, lambda t: len(model.tokenizer.encode(t))
            )
            ask, finish = _of_decoder(model, plan, urgency, draft), lambda: None
            if self._keeps_answers:
                from dragoman.runtime.answers import Journal

                [weights] = chat.weight_files()
                name = f"{weights} {weights.stat().st_mtime_ns} {self._compute.kind}"
                journal = Journal(name, ask)
                ask, finish = journal.ask, journal.finish
        translator = translator_of(plan)
        # Twice as many are open as can run, so that the next are ready when one ends.
        return InstructedStep(translator, segmenter, ask, finish, 2 * at_once, cancelled)

    def _asker(self, endpoint: Endpoint, plan: Plan, at_once: int) -> "Asker":
        from dragoman.runtime.endpoint.client import Asker, Client

        with self._lock:
            if (key := (endpoint, at_once)) not in self._clients:
                self._clients[key] = Client(endpoint, at_once, self._usage)
        return Asker(self._clients[key], plan.token_budget, plan.redo, self._keeps_answers)


def _of_decoder(
    model: "Decoder", plan: Plan, urgency: int, translate: Callable[[str, Plan], str]
) -> Ask:
    def ask(question: Question) -> Future[Reply]:
        draft: DecoderFolder | str | None = None
        if plan.draft and plan.draft.route.decoder:
            draft = plan.draft.route.decoder
        # A full batch has no rows to spare for a draft.
        elif plan.draft and min(model.in_flight + 1, plan.batch_size or _FEW + 1) <= _FEW:
            draft = translate(question.text, plan.draft)
        return model.ask(question, urgency, draft, plan.batch_size)

    return ask
