"""The training loop: spends the budget, validates, and keeps checkpoints."""

import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from dragoman.corpora.tokenised import Tokenised
from dragoman.errors import DragomanError
from dragoman.files import remove
from dragoman.training.batches import Batches
from dragoman.training.hardware import Hardware, return_freed_memory
from dragoman.training.monitor import Monitor
from dragoman.training.record import Plan, Progress, Setup, Validation
from dragoman.training.run_folder import ORIGINAL, RunFolder, copy_model, write_setup
from dragoman.training.trainees import trainee_of
from dragoman.training.validation import Measures

BEST, AVERAGED, _LATEST = "best", "averaged", "latest"
_MAX_SKIPPED_IN_A_ROW = 10
_CURVE_POINTS = 400
_PROBED_PAIRS = 40
_VALIDATION_SHARE = 0.05  # The most of the time so far that validation may take.
_VALIDATION_COST = 4  # A guess until it is timed: a dev pair costs this many training pairs.
log = logging.getLogger("dragoman")


class Trainer:
    """With a budget in steps or epochs, all that it does follows from the step's number, so a
    resumed run repeats an unbroken one exactly."""

    def __init__(self, run: RunFolder, plan: Plan, on: Hardware) -> None:
        self._run = run
        self._plan = plan
        self._on = on
        self.progress, state = run.load()
        self._dev = run.dev_by_direction()
        self._corpus = Tokenised(run.path)
        self._batches = Batches(
            self._corpus, plan.recipe.batch_tokens, plan.recipe.strands, plan.seed
        )
        self._trainee = trainee_of(run, plan, on)
        if not self.progress.finished:
            self._learner = self._trainee.learner()
            self._learner.restore(state)
        self._skipped_in_a_row = 0
        self._saved_at = self.progress.seconds
        self._saving_takes = self._validation_takes = self._unclocked = 0.0

    def spent(self) -> float:
        """The share of the budget that is used up."""
        budget, progress = self._plan.budget, self.progress
        if budget.unit == "minutes":
            return min(1.0, progress.seconds / (60 * budget.amount))
        steps = budget.amount * (len(self._batches) if budget.unit == "epochs" else 1)
        return min(1.0, progress.step / math.ceil(steps))

    def train(self) -> Progress:
        progress, on = self.progress, self._on
        if progress.finished:
            return progress
        if self._plan.model and on.leads and progress.before is None:
            progress.before = self._measure(ORIGINAL)
            first = progress.before
            log.info("before fine-tuning: dev %s %.2f", first.metric, first.score)
        with Monitor(self._run.path / "events", progress, on.leads) as monitor, _stops() as stop:
            started = time.monotonic() - progress.seconds
            while (before := self.spent()) < 1 and not self._has_stalled():
                loss, tokens, rate = self._step(before)
                # The first process's clock counts for all, so that they take the same decisions.
                seconds = time.monotonic() - started if on.leads else 0.0
                loss, progress.seconds, stopped = on.total(loss, seconds, stop.is_set())
                self._count(loss, tokens, before)
                monitor.step(self.spent(), progress.step / len(self._batches), loss, rate)
                if on.leads:
                    paused = time.monotonic()
                    self._checkpoint(before, monitor, bool(stopped))
                    if not self._plan.recipe.timed_validation:
                        self._unclocked = time.monotonic() - paused
                    started, self._unclocked = started + self._unclocked, 0.0
                if stopped:
                    log.info("stopped at step %d; the same command resumes", progress.step)
                    raise KeyboardInterrupt
        if on.leads:
            self._finish()
        return progress

    def _has_stalled(self) -> bool:
        if patience := self._plan.recipe.patience:  # Only the first process has validated.
            [stalled] = self._on.total(self.progress.validations_since_best >= patience)
            self.progress.stalled = bool(stalled)
        return self.progress.stalled

    def _step(self, spent: float) -> tuple[float, int, float]:
        step, on = self.progress.step, self._on
        buckets = self._batches.buckets(step)
        tokens = int(self._corpus.lengths[np.concatenate(buckets), 1].sum(dtype=np.int64))
        pairs = [self._corpus.pairs(bucket[on.rank :: on.processes]) for bucket in buckets]
        rng = np.random.default_rng([self._plan.seed, step, on.rank, 1])
        pairs = [[self._trainee.with_noise(pair, rng) for pair in bucket] for bucket in pairs]
        rate = self._plan.recipe.rate(step + 1, spent)
        if (restart := self.progress.extended_at) and self._plan.recipe.schedule == "linear":
            # The rate had fallen to zero, and so it warms up again.
            rate *= min(1, (step + 1 - restart) / min(self._plan.recipe.warmup_steps, restart))
        return self._learner.step(pairs, tokens, rate, (self._plan.seed, step)), tokens, rate

    def _count(self, loss: float, tokens: int, before: float) -> None:
        progress = self.progress
        progress.step += 1
        if math.isfinite(loss):
            self._skipped_in_a_row = 0
            progress.tokens += tokens
            if self._crossed(before, _CURVE_POINTS):
                progress.losses.append((progress.step, loss))
            return
        progress.skipped += 1
        self._skipped_in_a_row += 1
        if self._skipped_in_a_row >= _MAX_SKIPPED_IN_A_ROW:
            raise self._diverged()
        log.warning("step %d gave NaN, and was skipped", progress.step)

    def _diverged(self) -> DragomanError:
        return DragomanError(
            f"training keeps giving NaN at step {self.progress.step}, so it stops; {self._run.out} "
            "keeps the last good checkpoint. Lower learning_rate in --config, with a new --out"
        )

    def _crossed(self, before: float, parts: int) -> bool:
        """Whether the last step passed the end of one of `parts` equal parts of the budget."""
        return math.floor(self.spent() * parts + 1e-9) > math.floor(before * parts + 1e-9)

    def _checkpoint(self, before: float, monitor: Monitor, stopping: bool) -> None:
        """Averages, validates and saves, as far as each is due."""
        progress, recipe = self.progress, self._plan.recipe
        points = np.linspace(1, 1 - recipe.averaged_share, recipe.averaged)
        if recipe.averaged > 1 and ((before < points) & (points <= self.spent())).any():
            self._learner.add_to_average()
            progress.in_average += 1
        # Weights that gave NaN may be what is wrong, so they are not kept.
        if self._skipped_in_a_row and self.spent() < 1:
            return
        is_due = self._crossed(before, recipe.validations)
        if validating := is_due and self._has_time_to_validate():
            started = time.monotonic()
            monitor.validation(self._validate())
            self._validation_takes = time.monotonic() - started
            progress.validating += self._validation_takes if recipe.timed_validation else 0
        elif is_due:
            started = time.monotonic()
            self._probe()
            self._unclocked += time.monotonic() - started
        # Saving takes at most a twentieth of the time, however large the model.
        interval = max(recipe.checkpoint_seconds, 20 * self._saving_takes)
        if validating or stopping or progress.seconds - self._saved_at >= interval:
            started = time.monotonic()
            self._run.save(progress, self._learner.state())
            self._saved_at, self._saving_takes = progress.seconds, time.monotonic() - started

    def _has_time_to_validate(self) -> bool:
        """A budget of minutes is for training. The last validation comes after it."""
        plan, progress = self._plan, self.progress
        if plan.budget.unit != "minutes" or not plan.recipe.timed_validation or self.spent() == 1:
            return True
        pairs = progress.step / len(self._batches) * len(self._corpus)
        guess = _VALIDATION_COST * sum(map(len, self._dev)) * progress.seconds / pairs
        needed = progress.validating + (self._validation_takes or guess)
        return needed <= _VALIDATION_SHARE * progress.seconds

    def _measure(self, name: str) -> Validation:
        return_freed_memory()
        found = self._trainee.measure(name, self._dev)
        return_freed_memory()
        return self._recorded(found)

    def _recorded(self, found: Measures) -> Validation:
        at = self.progress
        return Validation(step=at.step, seconds=at.seconds, tokens=at.tokens, **found._asdict())

    def _write_latest(self) -> Path:
        return_freed_memory()
        weights = self._learner.weights()
        if not all(np.isfinite(tensor).all() for tensor in weights.values()):
            raise self._diverged()
        return self._trainee.write(_LATEST, weights)

    def _probe(self) -> None:
        """A short run has no time to validate, and its report would have no curve."""
        latest, few = self._write_latest(), [pairs[:_PROBED_PAIRS] for pairs in self._dev]
        if math.isfinite((found := self._trainee.measure(_LATEST, few)).loss):
            self.progress.probes.append(self._recorded(found))
        remove(latest)

    def _validate(self) -> Validation:
        run, progress = self._run, self.progress
        latest = self._write_latest()
        validation = self._measure(_LATEST)
        if not math.isfinite(validation.loss):
            raise self._diverged()
        progress.validations.append(validation)
        if validation.beats(progress.best):
            progress.best = validation
            copy_model(latest, run.path / BEST)
            if progress.improves(validation):
                copy_model(latest, run.out)
        remove(latest)
        return validation

    def _finish(self) -> None:
        run, progress = self._run, self.progress
        if progress.in_average > 1:
            self._trainee.write(AVERAGED, self._learner.average(progress.in_average))
            progress.averaged = self._measure(AVERAGED)
        assert progress.result
        chosen = AVERAGED if progress.result is progress.averaged else BEST
        improves = progress.improves(progress.result)
        copy_model(run.path / (chosen if improves else ORIGINAL), run.out)
        if improves:
            self._trainee.complete()
        progress.finished = True
        run.save(progress, self._learner.state())  # A larger budget goes on from it.


def extend(run: RunFolder, setup: Setup, plan: Plan) -> None:
    """Gives a run the larger budget or patience of `plan`. Its result stays until one beats it."""
    progress, state = run.load()
    if progress.finished:
        if progress.averaged and progress.result is progress.averaged:
            copy_model(run.path / AVERAGED, run.path / BEST)
            progress.best = progress.averaged
        progress.extended_at = progress.step
        if not state:  # Before version 3, a finished run kept only its models.
            state = {f"weights/{name}": x for name, x in run.model(BEST).tensors().items()}
    progress.finished = progress.stalled = False
    progress.averaged, progress.in_average = None, 0
    run.save(progress, {key: x for key, x in state.items() if not key.startswith("sum/")})
    write_setup(run.path, replace(setup, plan=plan))


@contextmanager
def _stops() -> Iterator[threading.Event]:
    """Set by Ctrl-C or SIGTERM, so that the step can end and be saved. A second one aborts."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
        yield stop
        return
    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
