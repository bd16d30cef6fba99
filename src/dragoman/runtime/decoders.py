"""A decoder-only model in memory, which answers questions from any thread in one batch."""

import atexit
import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cached_property
from queue import SimpleQueue

import numpy as np

from dragoman.backends.compute import Compute
from dragoman.backends.decoder_native import NativeDecoder, spare_rows, threads_for
from dragoman.backends.memory import check_fits
from dragoman.boundary import TreeBackend
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.models.importers.resolve import float_weights
from dragoman.pipeline.instructed.chat import Question, Reply
from dragoman.search.decoder_only.batch import Completion, DecoderBatch
from dragoman.search.decoder_only.proposals import Drafter, Proposer, repeating
from dragoman.search.decoder_only.tree import PASS_ROWS, Scorer, TokenTree

BATCH_SIZE = 32
_CACHE_BYTES = 320 << 20  # It grows past this only for a long text, and at most to one window.
_MOST_ENTRIES = 1 << 15
_LEAST_ROOM = 8  # Tokens for an answer.


class Decoder:
    def __init__(self, folder: DecoderFolder, compute: Compute) -> None:
        self.folder, self._compute = folder, compute
        self.window, spec = folder.config.window, folder.config.spec
        entry_bytes = 4 * len(spec.layers) * spec.kv_heads * spec.d_k
        self._budget = min(_CACHE_BYTES // entry_bytes, _MOST_ENTRIES)
        self._capacity = max(self.window, self._budget) + PASS_ROWS
        if compute.device in (None, "cpu"):
            width = 1 if compute.kind == "native" else 2 if compute.precision == "bfloat16" else 4
            check_fits(folder.name, width * spec.parameters + self._budget * entry_bytes)
        self.tokenizer = folder.tokenizer()
        self._threads = threads_for(compute.threads)
        self._backend = self._open(folder, self.tokenizer.size)
        self._batch = self._new_batch()
        self._drafters: dict[object, Drafter] = {}
        self._arriving: SimpleQueue[tuple[Completion, Future[Reply]]] = SimpleQueue()
        self._futures: dict[Completion, Future[Reply]] = {}
        self._thread: threading.Thread | None = None
        self._is_stopping = False
        self._starting, self._computing = threading.Lock(), threading.Lock()

    def _open(self, folder: DecoderFolder, spelt: int) -> TreeBackend:
        compute = self._compute
        if compute.kind == "native" or folder is not self.folder:
            [packed] = folder.weight_files()
            return NativeDecoder(folder.config.spec, packed, spelt, self._threads)
        from dragoman.backends.decoder_torch import TorchDecoder

        weights = float_weights(folder)
        return TorchDecoder(weights, compute.precision, compute.device, compute.threads)

    def _new_batch(self) -> DecoderBatch:
        tree = TokenTree(self._backend.start(self._capacity), self._capacity)
        return DecoderBatch(tree, self.tokenizer.end_ids, BATCH_SIZE, self._budget, spare_rows())

    @property
    def in_flight(self) -> int:
        return len(self._futures) + self._arriving.qsize()

    def ask(
        self,
        question: Question,
        urgency: int = 0,
        draft: DecoderFolder | str | None = None,
        batch_size: int | None = None,
    ) -> Future[Reply]:
        """`draft` is a small model that proposes tokens, or another model's translation."""
        tokenizer, messages = self.tokenizer, question.messages
        proposers: list[Proposer] = [repeating()]
        if isinstance(draft, str):
            proposers.append(repeating(tokenizer.encode(draft)))
        elif draft:
            proposers.append(self._drafter(draft).proposer(messages, tokenizer))
        completion = Completion(
            tokenizer.prompt(messages),
            question.max_tokens,
            expected=len(tokenizer.encode(question.text)),
            proposers=proposers,
            # A retry goes first, while its first answer is still in the cache.
            priority=2 * urgency + any(each.role == "assistant" for each in messages),
        )
        self._batch.size = batch_size or BATCH_SIZE
        return self.complete(completion)

    def complete(self, completion: Completion) -> Future[Reply]:
        future: Future[Reply] = Future()
        if (room := self.window - completion.prompt_length) < _LEAST_ROOM:
            said = (
                f"the prompt has {completion.prompt_length:,} tokens, and it reads {self.window:,}"
            )
            future.set_result(Reply(said, "failed"))
            return future
        completion.max_tokens = min(completion.max_tokens, room)
        with self._starting:
            self._arriving.put((completion, future))
            if not self._thread:
                self._thread = threading.Thread(
                    target=self._run, name="dragoman-decoder", daemon=True
                )
                atexit.register(self._stop)
                self._thread.start()
        return future

    def score(self, prompt: Sequence[int], answer: Sequence[int]) -> float:
        """The log-probability of the answer, and of its ending there. Both must fit the window."""
        ends = sorted(self.tokenizer.end_ids)
        wanted = np.array([*([id] * len(ends) for id in answer), ends], np.int32)
        with self._computing:
            found = self._scorer.log_probs([*prompt, *answer], wanted).astype(np.float64)
        return float(found[:-1, 0].sum() + np.logaddexp.reduce(found[-1]))

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(TokenTree(self._backend.start(self.window), self.window))

    def _drafter(self, folder: DecoderFolder) -> Drafter:
        with self._starting:
            if folder.path not in self._drafters:
                tokenizer, window = folder.tokenizer(), folder.config.window
                check_fits(folder.name, folder.config.spec.parameters)
                tree = TokenTree(self._open(folder, tokenizer.size).start(2 * window), 2 * window)
                self._drafters[folder.path] = Drafter(tree, tokenizer, window)
            return self._drafters[folder.path]

    def _run(self) -> None:
        while self._has_work():
            try:
                with self._computing:
                    ended = self._batch.step()
            except Exception as error:  # The callers get it, and later ones get a new cache.
                for future in self._futures.values():
                    with suppress(InvalidStateError):
                        future.set_exception(error)
                self._futures, self._drafters, self._batch = {}, {}, self._new_batch()
                continue
            for each in ended:
                reply = Reply(self.tokenizer.decode(each.output), each.ending or "cut off")
                with suppress(InvalidStateError):  # It was cancelled during the pass.
                    self._futures.pop(each).set_result(reply)

    def _has_work(self) -> bool:
        """Takes in what has arrived, and drops what was cancelled. An idle thread ends."""
        with self._starting:
            while not self._arriving.empty():
                completion, future = self._arriving.get()
                self._futures[completion] = future
                self._batch.add(completion)
            for each in [each for each, future in self._futures.items() if future.cancelled()]:
                self._batch.drop(each)
                del self._futures[each]
            if self._futures and not self._is_stopping:
                return True
            self._thread = None
            atexit.unregister(self._stop)
            return False

    def _stop(self) -> None:
        """Python must not end while this thread is inside the engine."""
        self._is_stopping = True
        if thread := self._thread:
            thread.join()
