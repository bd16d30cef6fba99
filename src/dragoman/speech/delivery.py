"""Writes a transcript and its translations. It is set up first, so that it refuses early."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dragoman.documents.core.document import Reading
from dragoman.errors import InputError, ModelError
from dragoman.models.routing.choosing import find_routes
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.router import NoRouteError
from dragoman.output import Output
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Options, Plan, Planner
from dragoman.speech.choosing import needs_translator, whisper_suffices
from dragoman.speech.transcript import Transcript
from dragoman.text.languages import name, normalise, same_as_written
from dragoman.workflows.files import FileOptions, check_output, check_writable, translate_files
from dragoman.workflows.output_paths import LANGUAGE, output_paths
from dragoman.workflows.review.paths import reviews_for
from dragoman.workflows.review.report import ReviewReport

_KEPT = "--force replaces it, or choose another -o"
_UNKNOWN = "und"  # The code of a recording that has no speech.
log = logging.getLogger("dragoman")


@dataclass
class Delivery:
    recording: Path
    output: Path | None
    report: File | None
    targets: Sequence[str | None]
    """As the user wrote them. None stands for the spoken language."""
    how: FileOptions
    options: Options
    encoding: str
    into_english: bool = False
    """Whether Whisper has to translate, for want of another model."""
    _plans: dict[str | None, Plan] = field(default_factory=dict)
    _reviews: Sequence[ReviewReport] = ()

    def __post_init__(self) -> None:
        self.reading(None)
        if self.targets[1:] and LANGUAGE not in str(self.output):
            raise InputError(
                f"several targets need {LANGUAGE} in the output's path, as in "
                f"film.{LANGUAGE}.{self.how.format}"
            )
        if self.targets == [None] and needs_translator(self.options, self.how.bilingual):
            raise InputError(
                "the options given are for a translation; give --to, or leave them out"
            )
        self._check_outputs()

    @property
    def _paths(self) -> list[Path]:
        return output_paths(self.output, self.targets)

    def _check_outputs(self) -> None:
        for path in self._paths:
            check_output(path, self.recording)
            Output(path, self.how.force, _KEPT).check()
            if LANGUAGE not in str(path):
                check_writable(path)

    def reading(self, spoken: str | None) -> Reading:
        """For the cues of the transcript."""
        limits = {"line_length": self.how.line_length, "reading_speed": self.how.reading_speed}
        return Reading(spoken, "en" if self.into_english else spoken, **limits)  # type: ignore[arg-type]

    def plan(
        self,
        spoken: str | None,
        models: Sequence[File],
        preference: Preference,
        can_translate: bool,
    ) -> list[str]:
        """Gives the targets that differ from the spoken language. `can_translate` is Whisper's."""
        self.targets = codes = [code or spoken or _UNKNOWN for code in self.targets]
        self._check_outputs()
        foreign = [
            code for code in codes if spoken and not same_as_written(normalise(code), spoken)
        ]
        guessed = f"; the speech was taken for {name(spoken or _UNKNOWN)}, which --from can correct"
        try:
            routes = find_routes(models, spoken, foreign, preference) if foreign else {}
        except NoRouteError as error:
            raise NoRouteError(f"{error}{guessed}") from None
        except ModelError as error:
            suffices = any(whisper_suffices(c, self.options, self.how.bilingual) for c in foreign)
            could = can_translate and suffices and not models
            if not could or codes[1:]:
                alone = "; Whisper itself can translate for --to en alone" if could else ""
                raise ModelError(f"{error}{alone}{guessed}") from None
            log.warning("Whisper itself translates, since there is %s", str(error).split(";")[0])
            routes, self.into_english = {}, True
        plans = Planner().plans(list(routes.values()), self.options, self.encoding)
        self._plans = dict(zip(routes, plans, strict=True))
        reviewed, force = list(routes) or codes, self.how.force
        self._reviews = reviews_for(
            self.report, reviewed, self.options, self.recording, self._paths, force
        )
        return foreign

    def deliver(self, transcript: Transcript, executor: Executor) -> Transcript:
        """Gives it in the first of the targets."""
        content, plans = transcript.text.encode(), self._plans if transcript.cues else {}
        paths, first = dict(zip(self.targets, self._paths, strict=False)), self.targets[0]
        for code, path in paths.items():
            if not (transcript.cues or self.how.force) and path.is_file() and path.stat().st_size:
                transcript.warnings.append(f"{path} is left as it is; --force would empty it")
            elif code not in plans:
                Output(path, self.how.force, _KEPT).write(content, [self.recording])
        for review in dict.fromkeys(self._reviews):
            review.notices += transcript.warnings
            if not plans:
                review.write()
        if not plans:
            return transcript
        with tempfile.TemporaryDirectory() as scratch:
            unasked = Output(Path(scratch, "translation"))
            paths = paths or {first: unasked.path}
            targets = [(plan, paths[code]) for code, plan in plans.items()]
            how = self.how._replace(content=content)
            summary = translate_files(self.recording, targets, how, executor, self._reviews)
            text = paths[first].read_text("utf-8") if first in plans else None
            unasked.forget()
        return transcript.translated(text, first, summary, str(self.recording))
