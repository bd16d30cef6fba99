"""Judges anybody's translation: the public `check`."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, overload

from dragoman.api.projects import Names, Reports, open_project
from dragoman.backends.compute import Compute
from dragoman.checks.risk.opinion import MEANING
from dragoman.checks.rules import skipped_notices
from dragoman.corpora.terminology import read_glossary
from dragoman.documents.core.document import Reading
from dragoman.errors import InputError
from dragoman.pipeline.records import Finished
from dragoman.pipeline.settings import check_text
from dragoman.projects.config import LANGUAGE
from dragoman.projects.findings import read_project
from dragoman.projects.terms import glossary_for, located
from dragoman.projects.workspace import Workspace
from dragoman.runtime.encoder import encoder_leg
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, check_shared
from dragoman.text.direction import Direction
from dragoman.text.glossary import Glossary
from dragoman.text.languages import conventional, normalise
from dragoman.text.lines import find_encoding
from dragoman.workflows.review import units
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.review.judging import Languages, judged
from dragoman.workflows.review.report import ReviewReport
from dragoman.workflows.review.units import ToCheck

__all__ = ["Checked", "check"]

Terms = File | Mapping[str, str] | None
_RULES_ONLY = "only the rules ran, so a fluent translation with another meaning gets through"
log = logging.getLogger("dragoman")


class Checking(NamedTuple):
    """The options, under the names that `check` has for them."""

    source: str | None = None
    target: Names = None
    rules_only: bool = False
    report: File | None = None
    threads: int | None = None
    encoding: str = "utf-8"
    glossary: Terms = None
    out: File | None = None
    lock: File | None = None

    def reading(self) -> Reading:
        find_encoding(self.encoding)
        if not isinstance(self.target, str | None) or "," in (self.target or ""):
            raise InputError("only a project is checked in a list of languages; give one --to")
        source, target = (code and normalise(code) for code in (self.source, self.target))
        return Reading(source, target, self.encoding)

    def opened_report(self, inputs: Sequence[Path] = ()) -> ReviewReport | None:
        glossary = [Path(self.glossary)] if isinstance(self.glossary, str | os.PathLike) else []
        return (
            None if self.report is None else ReviewReport(Path(self.report), [*inputs, *glossary])
        )


@dataclass
class Outcome:
    segments: list[Checked]
    untranslated: int = 0
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """One for each file of a project that could not be read."""
    unit: str = "segment"
    """What the summary calls a segment."""

    @property
    def unasked(self) -> int:
        return sum(MEANING in segment.skipped for segment in self.segments)


@overload
def check(  # type: ignore[overload-overlap]
    original: str,
    translation: str,
    *,
    source: str,
    target: str,
    rules_only: bool = False,
    report: File | None = None,
    threads: int | None = None,
    glossary: Terms = None,
) -> Checked: ...
@overload
def check(
    original: File | Iterable[str] | None = None,
    translation: os.PathLike[str] | Iterable[str] | None = None,
    *,
    source: str | None = None,
    target: Names = None,
    to: Names = None,
    rules_only: bool = False,
    report: File | None = None,
    threads: int | None = None,
    encoding: str = "utf-8",
    glossary: Terms = None,
    out: File | None = None,
    lock: File | None = None,
) -> list[Checked]: ...


def check(
    original: File | Iterable[str] | None = None,
    translation: File | Iterable[str] | None = None,
    *,
    source: str | None = None,
    target: Names = None,
    to: Names = None,
    rules_only: bool = False,
    report: File | None = None,
    threads: int | None = None,
    encoding: str = "utf-8",
    glossary: Terms = None,
    out: File | None = None,
    lock: File | None = None,
) -> Checked | list[Checked]:
    """Judges a text and its translation, two lists of texts, two files (as `Path`s), one bilingual
    file, or a project. `source` and `target` (or `to`) are the languages.

    A project's file that cannot be read gives a `Checked` that has no texts and needs review.
    """
    how = Checking(source, target or to, rules_only, report, threads, encoding, glossary, out, lock)
    if isinstance(original, str) and isinstance(translation, str):
        if os.path.isfile(original) and os.path.isfile(translation):  # noqa: PTH113 (any text)
            log.warning("two str are checked as texts; pass each as a Path to check the files")
        return _check_texts([original], [translation], how)[0]
    given = [original, translation] if translation is not None else [original]
    paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    if given == [None] or len(paths) == len(given):
        done = check_files(paths, how)
        return [*done.segments, *(Checked("", "").warned([each]) for each in done.failures)]
    if paths or not isinstance(original, Iterable) or not isinstance(translation, Iterable):
        raise InputError("check takes two texts, two lists of texts, or one or two paths")
    return _check_texts(list(original), list(translation), how)


def _check_texts(sources: Sequence[str], texts: Sequence[str], how: Checking) -> list[Checked]:
    if len(sources) != len(texts):
        raise InputError(
            f"there are {len(sources)} sources and {len(texts)} translations; give equally many"
        )
    pair = units.named_languages(how.reading())
    for text in (*sources, *texts):
        check_text(text)
    numbered = enumerate(zip(sources, texts, strict=True), 1)
    read = [ToCheck(*both, pair, f"text {number}") for number, both in numbered]
    return _check_units(read, how, how.opened_report()).segments


def check_files(paths: Sequence[Path], how: Checking) -> Outcome:
    """Checks a project if there is no path, or its settings, or a source with `out`."""
    if len(paths) == 2 and (how.out or how.lock):
        raise InputError("--out and --lock are for a project; give them with one SOURCE")
    if not paths or how.out or how.lock or [path.suffix.lower() for path in paths] == [".toml"]:
        return _check_project(paths[0] if paths else None, how)
    report = how.opened_report(paths)
    # All is read first, so that a file which is refused leaves no partial output.
    if len(paths) == 2:
        read = list(units.read_two(paths[0], paths[1], how.reading()))
    else:
        read = list(units.read_bilingual(paths[0], how.reading()))
    if not read:
        raise InputError(f"{paths[0]} holds nothing to check; check the path and the file's format")
    placed = [unit and unit._replace(file=str(paths[-1])) for unit in read]
    is_by_line = len(paths) == 2 and all(unit and not unit.key for unit in read)
    return replace(_check_units(placed, how, report), unit="line" if is_by_line else "segment")


def _check_units(
    read: Sequence[ToCheck | None], how: Checking, report: ReviewReport | None
) -> Outcome:
    pairs = list(dict.fromkeys(unit.languages for unit in read if unit))
    _check_shared(how, pairs)
    done = _outcome(read, {pair: _glossary(how, pair) for pair in pairs}, how)
    if report:
        report.notices += _notices(done, how)
        for segment in done.segments:
            report.add([segment], segment.source_language, segment.target_language)
        report.write()
    return done


def _check_project(path: Path | None, how: Checking) -> Outcome:
    # The default is no reason to override the encoding that the project names.
    encoding = None if how.encoding == Checking().encoding else how.encoding
    project = open_project(path, how.out, how.target, how.source, how.lock, encoding=encoding)
    if how.glossary is not None:
        project = replace(project, glossary={"": how.glossary})
    reports, workspace = Reports(how.report, project), Workspace(project)
    names = {(workspace.source, normalise(code)): code for code in workspace.targets}
    _check_shared(how, list(names))
    glossaries = {pair: glossary_for(project, code) for pair, code in names.items()}
    done = _outcome(list(read_project(workspace)), glossaries, how)
    reports.write(done.segments, [*workspace.warnings, *_notices(done, how)], workspace.failures)
    return replace(done, warnings=workspace.warnings, failures=workspace.failures)


def _check_shared(how: Checking, pairs: Sequence[Languages]) -> None:
    if pairs and how.glossary and located(how.glossary, "") == located(how.glossary, LANGUAGE):
        targets = [target for _, target in pairs]
        check_shared({"glossary": how.glossary}, pairs[0][0], targets, how.encoding)


def _glossary(how: Checking, pair: Languages) -> Glossary | None:
    given = located(how.glossary, conventional(pair[1]))
    if isinstance(given, Path):
        given = read_glossary(given, Direction(*pair), how.encoding)
    return Glossary(given, *pair) if given else None


def _outcome(
    read: Sequence[ToCheck | None], glossaries: Mapping[Languages, Glossary | None], how: Checking
) -> Outcome:
    encode = None if how.rules_only else partial(_opinions, Compute(threads=how.threads))
    translated = [unit for unit in read if unit]
    segments = judged(translated, glossaries, encode)
    for notice in skipped_notices(unit.languages for unit in translated):
        log.warning("%s", notice)
    return Outcome(segments, len(read) - len(translated))


def _notices(done: Outcome, how: Checking) -> list[str]:
    notices = [not_translated(done.untranslated)] if done.untranslated else []
    if how.rules_only:
        notices.append(_RULES_ONLY)
    elif count := done.unasked:
        notices.append(not_asked(count))
    return notices


def not_asked(count: int) -> str:
    return f"only the rules checked {count:,}, which the encoder cannot judge"


def not_translated(count: int) -> str:
    return f"{count:,} untranslated {'unit was' if count == 1 else 'units were'} skipped"


def _opinions(compute: Compute, texts: Iterable[Finished], pair: Languages) -> Iterable[Finished]:
    return _executor(compute).judge(texts, encoder_leg(*pair))


@lru_cache(1)
def _executor(compute: Compute) -> Executor:
    """The executor is cached, so that checking one pair at a time loads the encoder only once."""
    return Executor(compute)
